# @package _global_
defaults:
  - override /distance: none

row_name: ${tuned:row,Scaled ${distance_name:}}
