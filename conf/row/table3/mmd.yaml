# @package _global_
defaults:
  - override /distance: mmd

row_name: ${distance_name:}
