# @package _global_
defaults:
  - override /distance: none

row_name: AFN

task:
  method: afn
