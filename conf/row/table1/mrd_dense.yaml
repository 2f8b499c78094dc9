# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: mrd

row_name: ${oc.select:dense_row,'DDSC-MRD, dense graph and sums'} # see budget/text/paper.yaml

task:
  words: 16
  weights: none
  tau: null
  embedding: eigenvectors
distance:
  reduction: sum
recipe:
  MRD:
    kernel: Gaussian
    bandwidth: mean
    scale: 1.0
    solver: search
