# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: none

row_name: DDSC-LOT

task:
  method: lot
recipe:
  none:
    tau: 10
