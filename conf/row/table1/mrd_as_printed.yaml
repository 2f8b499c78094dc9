# @package _global_
defaults:
  - override /distance: mrd

row_name: DDSC-${distance_name:}${oc.select:as_printed,' as printed'}

task:
  words: 16
  weights: none
  tau: null
  embedding: eigenvectors
distance:
  reduction: sum
