# @package _global_
defaults:
  - override /distance: none

row_name: K-means

task:
  method: kmeans
