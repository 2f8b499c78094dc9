# @package _global_
# An untrained generator's Fréchet distance is about 0.6.
task:
  steps: 24
  grid_every: 12
  batch_size: 32 # In smaller batches an unbiased estimate is noisy, and some seeds do not learn.
  normalisation: spectral
  generator_share: 1
  power: 1 # A square would hide the distance's sign.

expect: { fd_test_resnet: [0, 0.25] }
leave_out: [rsd, geodesic] # They compare subspaces, and learn nothing in so few steps.
