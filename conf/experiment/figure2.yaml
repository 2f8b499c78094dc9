# @package _global_
defaults:
  - override /task: toy

experiment_name: figure2
row_name: <distance>

hydra:
  sweeper:
    params:
      dataset: spiral,shapes
      distance: wasserstein,sinkhorn,mmd,mrd
      seed: range(10)
