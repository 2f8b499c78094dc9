# @package _global_
task:
  backbone:
    name: test_resnet
    pretrained: false
  image_size: 32
  bottleneck: 32
  steps: 30
  evaluate_every: 10
  batch_size: 12
  optimiser:
    learning_rate: 0.02
  weights: [0.01, 0.1]
  generated: true
