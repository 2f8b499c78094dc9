# @package _global_
defaults:
  - override /task: gan

experiment_name: table2

hydra:
  sweeper:
    params:
      dataset: mnist,fashion_mnist,cifar10
      +row/table2: none,mmd,mrd${ours:debiased}
      seed: ${per_budget:0,0,'range(5)'} # as many as its verdict needs
