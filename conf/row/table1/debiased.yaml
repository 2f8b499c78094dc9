# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: debiased

row_name: DDSC-Debiased MRD†

recipe:
  DebiasedMRD:
    kernel: Gaussian
    bandwidth: mean
    scale: 1.0
    penalty: 0.03
    unbiased: false
    squared: false
    tau: 20
