# @package _global_
defaults:
  - override /distance: none

row_name: DDSC-LOT

task:
  method: lot
