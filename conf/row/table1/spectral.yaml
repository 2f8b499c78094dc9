# @package _global_
defaults:
  - override /distance: none

row_name: SC

task:
  method: spectral
