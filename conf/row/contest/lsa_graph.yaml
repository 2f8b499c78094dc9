# @package _global_
defaults:
  - override /vectors: tfidf
  - override /distance: none

row_name: LSA, graph

vectors:
  dimensions: 100
