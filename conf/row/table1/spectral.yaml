# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: none

row_name: SC

task:
  method: spectral
recipe:
  none:
    tau: 10
