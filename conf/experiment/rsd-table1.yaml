# @package _global_
defaults:
  - override /task: regression

experiment_name: rsd-table1

hydra:
  sweeper:
    params:
      dataset: "{source:color,target:noisy},{source:color,target:scream},{source:noisy,target:color},{source:noisy,target:scream},{source:scream,target:color},{source:scream,target:noisy}"
      +row/rsd: none,none_bn,dann,dann_bn,rsd,mrd,debiased
      seed: range(3)
