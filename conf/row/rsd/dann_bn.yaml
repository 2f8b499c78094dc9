# @package _global_
defaults:
  - override /distance: none

row_name: DANN with BN

task:
  method: dann
  batch_norm: true
