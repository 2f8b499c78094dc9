# @package _global_
defaults:
  - _self_
  - optional /budget/dsprites@_global_: ${budget/base}
  - optional /budget/dsprites: ${budget}

dataset:
  _target_: mrd.datasets.dsprites.dsprites
  _partial_: true
  kind: images with known factors
  source: color # color, noisy or scream
  target: noisy
  train: 20000 # the most sprites to train on; null: all
  test: 1000
  seed: 0 # of the colours, the noise and the patches

# From the RSD authors' scripts.
published:
  steps: 20000
  gamma: 0.1
  gamma_for: { color_scream: 0.01 }
