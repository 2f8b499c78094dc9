# @package _global_
defaults:
  - override /distance: none

row_name: Equation 8, R = ${task.feature_norm}

task:
  feature_norm: 400
