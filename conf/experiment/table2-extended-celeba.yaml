# @package _global_
defaults:
  - table2-extended
  - _self_

hydra:
  sweeper:
    params:
      dataset: celeba
