# @package _global_
# The head is fitted on frozen features, and then trained with the backbone's last stage.
task:
  precision: auto
  # A distance's floor depends on the batch, so the weight is chosen at the last stage's.
  batch_size: 32
  steps: 600
  optimiser:
    cooldown: 0.5
  weights: [0.25, 0.5, 1, 2]
  last_stage:
    steps: 250
    evaluate_every: 125
    learning_rate: 0.02
    warmup: 0.1
    cooldown: 0.9
