# @package _global_
defaults:
  - topics
  - _self_

hydra:
  sweeper:
    params:
      dataset: reuters_varied
      seed: range(24)
