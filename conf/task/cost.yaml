# @package _global_
defaults:
  - /dataset: gaussians
  - _self_
  - optional /budget/cost@_global_: ${budget/base}
  - optional /budget/cost: ${budget}

task:
  _target_: mrd.tasks.cost.Cost
  reads: a pair of clouds
  sizes: [16, 32, 64, 128, 256, 512, 1024] # points in each set
  points: 1024 # in each of two collections, between which all pairs are measured
  rounds: 3 # each time is the median of this many

recipe:
  MRD:
    solver: search # the paper's Algorithm 1
