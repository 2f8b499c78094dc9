# @package _global_
task:
  trials: 10
