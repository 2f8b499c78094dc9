# @package _global_
# What all rows share is in task/gan.yaml.
defaults:
  - override /distance: mrd

row_name: SMRDGAN, normalisation=spectral

task:
  normalisation: spectral
recipe:
  MRD:
    kernel: Gaussian
    bandwidth: 1.0
    solver: search
    reduction: sum
    power: 2
    learning_rate: 0.0005
