# @package _global_
defaults:
  - override /distance: none

row_name: PD2

task:
  method: pd2
