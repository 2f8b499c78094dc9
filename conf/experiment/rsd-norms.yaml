# @package _global_
defaults:
  - override /task: regression

experiment_name: rsd-norms

published:
  steps: 10000 # for budget=paper, as appendix A.2 says

hydra:
  sweeper:
    params:
      +row/rsd: none,dann,afn,norm_25,norm_50,norm_100,norm_200,norm_400
      seed: range(6)
