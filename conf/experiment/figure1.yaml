# @package _global_
defaults:
  - override /task: solvers

experiment_name: figure1

hydra:
  sweeper:
    params:
      seed: range(3)
