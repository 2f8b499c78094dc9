# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: mmd

row_name: MMD, class-conditional

task:
  conditional: true
recipe:
  MMD:
    kernel: MultiGaussian
    bandwidth: pooled
    detach: true
    squared: true
