# @package _global_
defaults:
  - override /task: regression

experiment_name: rsd-table2

hydra:
  sweeper:
    params:
      dataset: "{source:color,target:noisy},{source:color,target:scream},{source:noisy,target:scream}"
      +row/rsd: none,geodesic,rsd
      seed: range(6)
