# @package _global_
defaults:
  - override /vectors: sentence
  - override /distance: mrd

row_name: Tokens, DDSC-${distance_name:}

task:
  method: ddsc
  tau: 20
tuned:
  MRD:
    scale: 2.0
