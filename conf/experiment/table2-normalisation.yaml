# @package _global_
# SMMD and SMRD with each other's critic, a comparison that the paper lacks.
defaults:
  - override /task: gan

experiment_name: table2

hydra:
  sweeper:
    params:
      +row/table2: mmd_batch,mrd_spectral
