# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: mmd

row_name: DDSC-MMD

recipe:
  MMD:
    kernel: Gaussian
    bandwidth: mean
    scale: 0.5
    tau: 10
