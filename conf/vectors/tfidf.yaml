# @package _global_
defaults:
  - override /distance: none

vectors:
  _target_: mrd.datasets.vectors.terms
  _partial_: true
  dimensions: null # a number gives latent semantic analysis

recipe:
  any:
    method: spectral
    restarts: 30
