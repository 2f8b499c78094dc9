# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: none

row_name: AdaptedClassifier

task:
  method: self_training
  frozen: true
  last_stage:
    steps: 0
