# @package _global_
task:
  sizes: [4, 6]
