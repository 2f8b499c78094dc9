# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: none

row_name: Linear, source only

task:
  method: linear
  frozen: true
  last_stage:
    steps: 0
