# @package _global_
defaults:
  - override /distance: mmd

row_name: ${distance_name:}, class-conditional

task:
  conditional: true
