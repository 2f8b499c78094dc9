# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: sinkhorn

row_name: Sinkhorn

recipe:
  Sinkhorn:
    p: 1
    epsilon: 0.05
