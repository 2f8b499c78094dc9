# @package _global_
defaults:
  - override /distance: rsd

row_name: ${distance_name:}
