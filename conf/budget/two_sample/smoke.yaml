# @package _global_
task:
  tests: [mmd_alone, mrd_alone, median_mmd, classifier, ks] # hyppo compiles for a minute
  trials: 2
  permutations: 19
