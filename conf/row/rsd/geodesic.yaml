# @package _global_
# What all rows share is in task/regression.yaml.
defaults:
  - override /distance: geodesic

row_name: Geodesic

recipe:
  Geodesic:
    weight: 0.001
