# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: none

row_name: Source only
