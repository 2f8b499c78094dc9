# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: sentence
  - override /distance: none

row_name: Encoder, k-means

task:
  method: kmeans
  restarts: 30
