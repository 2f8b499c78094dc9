# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: sentence
  - override /distance: wasserstein

row_name: Tokens, DDSC-Wasserstein

task:
  method: ddsc
  tau: 20
  restarts: 30
recipe:
  Wasserstein:
    p: 2
