# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: sliced

row_name: Sliced Wasserstein

task:
  calibrate: true
recipe:
  SlicedWasserstein:
    p: 2
    projections: 32
