# @package _global_
# The paper does not say that SC has a graph of nearest neighbours, as ours does.
defaults:
  - override /distance: none

row_name: SC, dense graph

task:
  method: spectral
  tau: null
