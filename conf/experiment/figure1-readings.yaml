# @package _global_
# The paper gives neither the clouds' dimension nor the shift between their means.
defaults:
  - override /task: solvers

experiment_name: figure1-readings
row_name: dimension ${dataset.dim}, shift ${dataset.shift}

task:
  reference: exact # experiment=figure1 checks it against CVXPY

hydra:
  sweeper:
    params:
      dataset.dim: 1,2,10,100,784
      dataset.shift: 0.2,1,2,5,10,20
      seed: range(10)
