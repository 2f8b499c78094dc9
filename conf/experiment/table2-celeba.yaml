# @package _global_
defaults:
  - override /task: gan

experiment_name: table2

hydra:
  sweeper:
    params:
      dataset: celeba
      +row/table2: none,mmd,mrd
