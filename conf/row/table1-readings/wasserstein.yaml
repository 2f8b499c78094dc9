# @package _global_
defaults:
  - override /distance: wasserstein

row_name: Algorithm 3 with Wasserstein
