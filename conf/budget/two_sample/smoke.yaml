# @package _global_
task:
  trials: 2
  permutations: 19
