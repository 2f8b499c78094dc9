# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: mrd

row_name: DDSC-MRD, 16 words

task:
  words: 16
  weights: none
  edges: either
  embedding: eigenvectors
recipe:
  MRD:
    kernel: Gaussian
    bandwidth: mean
    scale: 1.0
    solver: search
    reduction: mean
    tau: 10
