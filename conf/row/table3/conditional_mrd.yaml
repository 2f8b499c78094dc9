# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: mrd

row_name: MRD, class-conditional

task:
  conditional: true
recipe:
  MRD:
    kernel: MultiGaussian
    bandwidth: pooled
    detach: true
    solver: search
    reduction: mean
