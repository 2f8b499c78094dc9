# @package _global_
defaults:
  - override /vectors: tfidf
  - override /distance: none

row_name: TF-IDF, graph
