# @package _global_
task:
  steps: 12000
  batch_size: 256

# docs/papers.md says how these were chosen.
tuned:
  MRD:
    scale: 0.07
  Wasserstein:
    p: 1.25
  Sinkhorn:
    epsilon: 0.1
