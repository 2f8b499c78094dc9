# @package _global_
defaults:
  - override /distance: none

row_name: ${distance_name:}, DINOv2

task:
  backbone:
    name: vit_small_patch14_dinov2.lvd142m
  frozen: true
  last_stage:
    steps: 0
