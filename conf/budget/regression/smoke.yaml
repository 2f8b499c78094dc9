# @package _global_
task:
  backbone:
    name: test_resnet
    pretrained: false
  precision: float32
  steps: 60
  evaluate_every: 30
  batch_size: 12
  optimiser:
    learning_rate: 0.1
    decay: 0.05
  feature_norm_weight: 0.05
  generated: true

tuned:
  none:
    afn: 0.05
