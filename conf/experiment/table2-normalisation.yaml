# @package _global_
# SMMD and SMRD with each other's critic, a comparison that the paper lacks.
defaults:
  - override /task: gan

experiment_name: table2

hydra:
  sweeper:
    params:
      +row/table2: mmd_batch,mrd_spectral
      seed: ${per_budget:0,0,'range(5)'} # as many as its verdict needs
