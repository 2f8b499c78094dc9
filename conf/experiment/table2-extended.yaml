# @package _global_
defaults:
  - override /task: gan
  - override /budget: extended

experiment_name: table2

hydra:
  sweeper:
    params:
      seed: range(5)
      dataset: mnist,fashion_mnist,cifar10
      +row/table2: none,mmd,mrd
