# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: sentence
  - override /distance: mmd

row_name: Tokens, DDSC-MMD

task:
  method: ddsc
  tau: 20
  restarts: 30
recipe:
  MMD:
    kernel: Gaussian
    bandwidth: mean
    scale: 1.0
