# @package _global_
defaults:
  - override /vectors: sentence
  - override /distance: mmd

row_name: Tokens, DDSC-${distance_name:}

task:
  method: ddsc
  tau: 20
tuned:
  MMD:
    scale: 1.0
