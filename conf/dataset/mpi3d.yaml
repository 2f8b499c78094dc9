# @package _global_
defaults:
  - _self_
  - optional /budget/mpi3d@_global_: ${budget/base}
  - optional /budget/mpi3d: ${budget}

dataset:
  _target_: mrd.datasets.mpi3d.mpi3d
  _partial_: true
  kind: images with known factors
  source: real # real, realistic or toy
  target: toy
  train: 20000 # the most images to train on; null: all
  test: 1000
  grid: [6, 6, 2, 3, 3, 40, 40] # colour, shape, size, camera, background, horizontal, vertical

# From the RSD authors' scripts.
published:
  steps: 10000
  gamma: 0.03
  beta_for: { realistic_toy: 0.003, toy_realistic: 0.003, toy_real: 0.003 }
