# @package _global_
task:
  width: 64
  steps: 100
  batch_size: 24
  input_gain: 1

# Small batches need a wider kernel.
tuned:
  MRD:
    scale: 0.5
  SimplifiedMRD:
    scale: 0.5
  MMD:
    scale: 0.5
