# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: debiased

row_name: Debiased MRD†

recipe:
  DebiasedMRD:
    kernel: MultiGaussian
    bandwidth: pooled
    detach: false
    penalty: 0.01
