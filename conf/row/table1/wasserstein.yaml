# @package _global_
defaults:
  - override /distance: wasserstein

row_name: DDSC-${distance_name:}
