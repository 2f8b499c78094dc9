# @package _global_
# What all rows share is in task/regression.yaml.
defaults:
  - override /distance: none

row_name: Equation 8, R = 400

task:
  feature_norm: 400
