# @package _global_
task:
  sizes: [4, 6]
  points: 24
  rounds: 1
