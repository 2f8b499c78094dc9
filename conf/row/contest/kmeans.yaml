# @package _global_
defaults:
  - override /vectors: sentence
  - override /distance: none

row_name: Encoder, k-means

task:
  method: kmeans
