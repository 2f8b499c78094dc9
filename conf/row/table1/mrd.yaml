# @package _global_
defaults:
  - override /distance: mrd

row_name: DDSC-${distance_name:}
