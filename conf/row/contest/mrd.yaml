# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: sentence
  - override /distance: mrd

row_name: Tokens, DDSC-MRD

task:
  method: ddsc
  tau: 20
  restarts: 30
recipe:
  MRD:
    kernel: Gaussian
    bandwidth: mean
    scale: 2.0
    solver: search
    reduction: mean
