# @package _global_
# What all rows share is in task/regression.yaml.
defaults:
  - override /distance: debiased

row_name: Debiased MRD†

recipe:
  DebiasedMRD:
    kernel: Gaussian
    bandwidth: mean
    scale: 1.0
    penalty: 0.01
    weight: 0.03
