# @package _global_
# The mismatch penalty is the authors' for each transfer, which the data set's file lists.
# What all rows share is in task/regression.yaml.
defaults:
  - override /distance: rsd

row_name: RSD

recipe:
  RSD:
    weight: 0.0003
