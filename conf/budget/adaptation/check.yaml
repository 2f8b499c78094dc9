# @package _global_
# The source's labels teach the classes, so this checks only that the distance does no harm.
task:
  weights: [0.1]

expect: { accuracy: [0.9, 1] }
