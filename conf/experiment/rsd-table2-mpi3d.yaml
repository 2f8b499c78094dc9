# @package _global_
defaults:
  - override /task: regression
  - override /dataset: mpi3d

experiment_name: rsd-table2

hydra:
  sweeper:
    params:
      dataset: "{source:real,target:toy},{source:toy,target:real},{source:toy,target:realistic}"
      +row/rsd: none,geodesic,rsd
      seed: ${per_budget:0,0,'range(6)'} # as many as its verdict needs
