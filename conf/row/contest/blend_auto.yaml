# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: sentence
  - override /distance: none

row_name: Blend, number not given

task:
  method: blend
  restarts: null
  n_clusters: auto
