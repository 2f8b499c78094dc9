# @package _global_
# As unscaled.yaml, with each loss in its textbook form. The kernels have the mean bandwidth, which
# the paper uses for text, and the transport distances have squared costs and no debiasing.
reading_name: textbook losses

task:
  input_gain: 1
  scaled: false
tuned:
  MRD:
    weights: [0.5, 0.5]
    scale: 1.0
    learning_rate: 0.001 # experiment=figure2-search chose these, and 0.003 for the others
  MMD:
    scale: 1.0
  Wasserstein:
    p: 2
  Sinkhorn:
    p: 2
    epsilon: 0.05
    debiased: false
    learning_rate: 0.001
