# @package _global_
defaults:
  - override /distance: none

row_name: ${distance_name:} with BN

task:
  batch_norm: true
