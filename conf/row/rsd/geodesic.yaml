# @package _global_
defaults:
  - override /distance: geodesic

row_name: ${distance_name:}
