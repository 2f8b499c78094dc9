# @package _global_
# What all rows share is in task/gan.yaml.
defaults:
  - override /distance: debiased

row_name: Scaled debiased MRD†

recipe:
  DebiasedMRD:
    kernel: Gaussian
    bandwidth: 1.0
    penalty: 0.01
    power: 1
    learning_rate: 0.0005
    normalisation: batch
