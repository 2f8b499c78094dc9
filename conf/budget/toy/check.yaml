# @package _global_
# The network's points start beside the target, at an energy distance of 1.8.
dataset:
  _target_: mrd.datasets.toy.shapes
  radius: 0.75
task:
  scaled: false
  steps: 40
  learning_rate: 0.01
tuned:
  DebiasedMRD:
    scale: 0.5

expect: { energy_distance: [-1, 0.8] }
leave_out: [rsd, geodesic] # They compare subspaces, and any two batches span the whole plane.
