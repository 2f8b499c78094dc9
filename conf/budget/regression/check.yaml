# @package _global_
# The source's labels teach the factors, so this checks only that the distance does no harm.
# A constant guess has an error of 0.8.
task:
  steps: 16
  evaluate_every: 16
  image_size: 16

expect: { source_mae: [0, 0.65] }
