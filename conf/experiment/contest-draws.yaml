# @package _global_
defaults:
  - contest
  - _self_

hydra:
  sweeper:
    params:
      dataset: reuters_draw
      seed: range(20)
