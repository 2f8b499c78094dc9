# @package _global_
defaults:
  - override /distance: mmd

row_name: DDSC-${distance_name:}
