# @package _global_
defaults:
  - override /distance: wasserstein

row_name: ${distance_name:}
