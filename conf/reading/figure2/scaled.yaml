# @package _global_
# The ordinary initialisation, and the equal weights of the paper's Definition 3.10.
reading_name: scaled data

task:
  input_gain: 1
tuned:
  MRD:
    weights: [0.5, 0.5]
