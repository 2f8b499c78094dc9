# @package _global_
# The ordinary initialisation, and the equal weights of the paper's Definition 3.10.
reading_name: scaled data

task:
  input_gain: 1
tuned:
  MMD:
    learning_rate: 0.001 # experiment=figure2-search chose this, and 0.003 for the others
  MRD:
    weights: [0.5, 0.5]
