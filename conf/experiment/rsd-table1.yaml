# @package _global_
defaults:
  - override /task: regression

experiment_name: rsd-table1

hydra:
  sweeper:
    params:
      dataset: "{source:color,target:noisy},{source:color,target:scream},{source:noisy,target:color},{source:noisy,target:scream},{source:scream,target:color},{source:scream,target:noisy}"
      +row/rsd: none,none_bn,dann,dann_bn${ours:rsd,mrd,debiased}
      seed: range(${per_budget:3,3,6}) # rsd-table1-seeds adds the rest that its verdict needs
