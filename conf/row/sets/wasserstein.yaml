# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: wasserstein

row_name: Wasserstein

task:
  calibrate: true
recipe:
  Wasserstein:
    p: 1
    tau: 20
