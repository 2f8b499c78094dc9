# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: mrd

row_name: MRD, class-conditional, DINOv2

task:
  backbone:
    name: vit_small_patch14_dinov2.lvd142m
  frozen: true
  last_stage:
    steps: 0
  conditional: true
  weights: [0.5, 1, 2, 4]
recipe:
  any:
    scale: 0.5
  MRD:
    kernel: MultiGaussian
    bandwidth: pooled
    detach: true
    solver: search
    reduction: mean
