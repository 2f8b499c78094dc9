# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: tfidf
  - override /distance: none

row_name: TF-IDF, graph

task:
  method: spectral
  restarts: 30
