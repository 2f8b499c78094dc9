# @package _global_
defaults:
  - override /distance: mrd

row_name: ${distance_name:}, class-conditional, DINOv2

task:
  backbone:
    name: vit_small_patch14_dinov2.lvd142m
  frozen: true
  last_stage:
    steps: 0
  conditional: true
  weights: [0.5, 1, 2, 4]

tuned:
  any:
    scale: 0.5
