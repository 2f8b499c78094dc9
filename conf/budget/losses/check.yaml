# @package _global_
# An untrained generator of digits scores 376, and lower is better.
dataset:
  problem: drawing
task:
  steps: 40
  batch_size: 64
  equal_time: false

expect: { score: [0, 360] }
leave_out: [rsd, geodesic] # They compare subspaces, and need a batch smaller than the 64 pixels.
