# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: tfidf
  - override /distance: none

row_name: LSA, graph

task:
  method: spectral
  restarts: 30
vectors:
  dimensions: 100
