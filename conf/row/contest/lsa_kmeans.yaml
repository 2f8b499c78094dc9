# @package _global_
defaults:
  - override /vectors: tfidf
  - override /distance: none

row_name: LSA, k-means

task:
  method: kmeans
vectors:
  dimensions: 10
