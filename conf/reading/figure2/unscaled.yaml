# @package _global_
# As scaled.yaml, with the target in its own units.
reading_name: unscaled data

task:
  input_gain: 1
  scaled: false
tuned:
  MRD:
    weights: [0.5, 0.5]
