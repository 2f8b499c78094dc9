# @package _global_
defaults:
  - override /task: gan

experiment_name: table2

hydra:
  sweeper:
    params:
      dataset: celeba
      +row/table2: none,mmd,mrd
      seed: ${per_budget:0,0,'range(5)'} # as many as its verdict needs
