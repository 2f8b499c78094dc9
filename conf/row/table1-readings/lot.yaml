# @package _global_
defaults:
  - override /distance: none

row_name: Algorithm 3 with LOT

task:
  method: lot
