# @package _global_
defaults:
  - override /distance: sinkhorn

row_name: DDSC-${distance_name:}
