# @package _global_
# What all rows share is in task/regression.yaml.
defaults:
  - override /distance: none

row_name: AFN

task:
  method: afn
recipe:
  none:
    afn: 0.001 # the weight on its loss
