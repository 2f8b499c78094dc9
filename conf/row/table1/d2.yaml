# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: none

row_name: D2

task:
  method: d2
