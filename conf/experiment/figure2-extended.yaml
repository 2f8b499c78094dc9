# @package _global_
defaults:
  - override /task: toy
  - override /budget: extended

experiment_name: figure2
row_name: <distance>

hydra:
  sweeper:
    params:
      dataset: spiral
      distance: wasserstein,sinkhorn,mmd,mrd
      seed: range(10)
