# @package _global_
# What all rows share is in task/regression.yaml.
defaults:
  - override /distance: none

row_name: DANN

task:
  method: dann
recipe:
  none:
    dann: 0.01 # the weight on its loss
