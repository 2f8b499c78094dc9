# @package _global_
# In each reading, each loss gets the better of two learning rates, at a seed of its own.
defaults:
  - figure2-readings
  - _self_

experiment_name: figure2-search
row_name: <distance>, ${reading_name}, learning_rate=${task.learning_rate}

hydra:
  sweeper:
    params:
      seed: 10
      task.learning_rate: 0.001,0.003
