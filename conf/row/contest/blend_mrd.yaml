# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: sentence
  - override /distance: mrd

row_name: Blend with MRD

task:
  method: blend
  restarts: null
recipe:
  MRD:
    kernel: Gaussian
    bandwidth: mean
    scale: 1.0
    solver: search
    reduction: mean
