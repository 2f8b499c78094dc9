# @package _global_
defaults:
  - override /vectors: sentence
  - override /distance: none

row_name: Blend, number not given

task:
  n_clusters: auto
