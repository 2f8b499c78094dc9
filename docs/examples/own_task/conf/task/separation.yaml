# @package _global_
defaults:
  - /dataset: gaussians
  - _self_
  - optional /budget/separation@_global_: ${budget/base}
  - optional /budget/separation: ${budget}

task:
  _target_: my_tasks.Separation
  reads: a pair of clouds
  points: 20
  trials: 200
