# @package _global_
# The dimensions are those of the paper's toy problems and of its word vectors.
defaults:
  - override /task: cost

experiment_name: cost
row_name: <distance>
threads: 1 # POT's simplex uses no more

hydra:
  sweeper:
    params:
      distance: mrd,simplified
      dataset.dim: 2,300
      seed: range(5)
