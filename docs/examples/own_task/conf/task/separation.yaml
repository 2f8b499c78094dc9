# @package _global_
defaults:
  - /dataset: gaussians
  - _self_
  - optional /budget/separation: ${budget_file:}

task:
  _target_: my_tasks.Separation
  reads: a pair of clouds
  points: 20
  trials: 200
