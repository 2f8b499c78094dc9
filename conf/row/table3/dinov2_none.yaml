# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: none

row_name: Source only, DINOv2

task:
  backbone:
    name: vit_small_patch14_dinov2.lvd142m
  frozen: true
  last_stage:
    steps: 0
