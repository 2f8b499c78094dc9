# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /distance: debiased

row_name: The default
