# @package _global_
defaults:
  - override /distance: mrd

row_name: DDSC-${distance_name:}, 16 words

task:
  words: 16
  weights: none
  edges: either
  embedding: eigenvectors
