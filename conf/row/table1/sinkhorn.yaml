# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: sinkhorn

row_name: DDSC-Sinkhorn

recipe:
  Sinkhorn:
    p: 1
    epsilon: 0.05
    tau: 10
