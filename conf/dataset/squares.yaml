# @package _global_
dataset:
  _target_: mrd.datasets.dsprites.squares
  _partial_: true
  kind: images with known factors

# As for dSprites.
published:
  steps: 20000
  gamma: 0.1
