# @package _global_
task:
  points: 6
  trials: 3
