# @package _global_
# What all rows share is in task/regression.yaml.
defaults:
  - override /distance: none

row_name: Source only
