# @package _global_
# What all rows share is in task/regression.yaml.
defaults:
  - override /distance: mrd

row_name: MRD

recipe:
  MRD:
    kernel: Gaussian
    bandwidth: mean
    scale: 1.0
    solver: search
    reduction: sum
    weight: 0.003
