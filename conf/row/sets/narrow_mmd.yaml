# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: mmd

row_name: MMD, half as wide

task:
  calibrate: true
recipe:
  MMD:
    scale: 0.5
