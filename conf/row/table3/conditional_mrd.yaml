# @package _global_
defaults:
  - override /distance: mrd

row_name: ${distance_name:}, class-conditional

task:
  conditional: true
