# @package _global_
task:
  width: 8
  steps: 40
  critic_steps: 1
  batch_size: 16
  learning_rate: 0.005
  cooldown: 0
  averaging: 0
  grid_every: 20
  scorer:
    name: test_resnet
    pretrained: false
    image_size: 32
  samples: 64
  generated: true

tuned:
  any:
    generator_share: 0.4
  RSD:
    critic_outputs: 24
  Geodesic:
    critic_outputs: 24
