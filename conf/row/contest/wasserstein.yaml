# @package _global_
defaults:
  - override /vectors: sentence
  - override /distance: wasserstein

row_name: Tokens, DDSC-${distance_name:}

task:
  method: ddsc
  tau: 20
tuned:
  Wasserstein:
    p: 2
