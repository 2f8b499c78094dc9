# @package _global_
defaults:
  - /dataset: spiral
  - _self_
  - optional /budget/toy@_global_: ${budget/base}
  - optional /budget/toy: ${budget}

task:
  _target_: mrd.tasks.toy.Transformation
  reads: a target in the plane
  points: 1024 # the training set
  width: 255
  # The paper gives no optimiser, batch size or length. We use Adam with cosine decay.
  steps: 6000
  batch_size: 128
  learning_rate: ${tuned:learning_rate,0.003}
  scaled: true # the network sees the target centred, and at unit variance
  input_gain: 10 # multiplies the first layer's initial weights, for sharper folds
  frequency: 0 # above 0, adds Fourier features to the input, with this deviation of frequencies
  averaging: 0 # above 0, scores a running mean of the weights, with this decay

objective: precision

# Our settings for each distance, by its class, which ${tuned:key,default} looks up.
# docs/papers.md says how these were chosen.
recipe:
  any:
    reduction: sum
  MRD:
    solver: search
    scale: 0.1
    detach: true
    weights: [0.95, 0.05] # the first is for reconstructing the real batch, which rewards coverage
  SimplifiedMRD:
    penalty: 0.1
    scale: 0.15
    detach: true
    weights: [0.8, 0.2]
  DebiasedMRD:
    scale: 0.1
    detach: true
  MMD:
    scale: 0.05
    detach: true
    unbiased: true
    squared: true
  Sinkhorn:
    epsilon: 0.15
    debiased: true
