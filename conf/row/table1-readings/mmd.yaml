# @package _global_
defaults:
  - override /distance: mmd

row_name: Algorithm 3 with MMD
