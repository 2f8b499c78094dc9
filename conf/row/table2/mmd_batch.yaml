# @package _global_
# What all rows share is in task/gan.yaml.
defaults:
  - override /distance: mmd

row_name: SMMDGAN, normalisation=batch

task:
  normalisation: batch
recipe:
  MMD:
    kernel: Gaussian
    bandwidth: 1.0
    unbiased: true
    squared: true
    power: 1
    learning_rate: 0.0005
