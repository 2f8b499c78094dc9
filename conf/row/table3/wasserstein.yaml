# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: wasserstein

row_name: Wasserstein

recipe:
  Wasserstein:
    p: 1
