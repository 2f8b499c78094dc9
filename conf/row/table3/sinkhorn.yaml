# @package _global_
defaults:
  - override /distance: sinkhorn

row_name: ${distance_name:}
