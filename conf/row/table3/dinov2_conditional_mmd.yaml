# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: mmd

row_name: MMD, class-conditional, DINOv2

task:
  backbone:
    name: vit_small_patch14_dinov2.lvd142m
  frozen: true
  last_stage:
    steps: 0
  conditional: true
  weights: [4, 8, 16, 32]
recipe:
  any:
    scale: 2
  MMD:
    kernel: MultiGaussian
    bandwidth: pooled
    detach: true
    squared: true
