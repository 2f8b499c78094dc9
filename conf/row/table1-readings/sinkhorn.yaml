# @package _global_
defaults:
  - override /distance: sinkhorn

row_name: Algorithm 3 with Sinkhorn
