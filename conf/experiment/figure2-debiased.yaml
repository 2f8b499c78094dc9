# @package _global_
defaults:
  - figure2
  - _self_

row_name: Debiased MRD†

hydra:
  sweeper:
    params:
      distance: debiased
