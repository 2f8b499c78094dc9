# @package _global_
defaults:
  - override /distance: mmd

row_name: ${distance_name:}, class-conditional, DINOv2

task:
  backbone:
    name: vit_small_patch14_dinov2.lvd142m
  frozen: true
  last_stage:
    steps: 0
  conditional: true
  weights: [4, 8, 16, 32]

tuned:
  any:
    scale: 2
