# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: mmd

row_name: MMD

recipe:
  MMD:
    kernel: MultiGaussian
    bandwidth: pooled
    detach: true
    squared: true
