# @package _global_
# Our own row, which trains no network, and so is the same at every budget.
defaults:
  - table3
  - _self_

hydra:
  sweeper:
    params:
      +row/table3: self_training
