# @package _global_
defaults:
  - override /distance: none

row_name: D2

task:
  method: d2
