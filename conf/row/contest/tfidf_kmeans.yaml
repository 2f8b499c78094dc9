# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: tfidf
  - override /distance: none

row_name: TF-IDF, k-means

task:
  method: kmeans
  restarts: 30
