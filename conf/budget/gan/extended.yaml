# @package _global_
# cpu's recipe for four times as long. cpu's scorer is the monitor, so the two can be compared.
task:
  precision: auto
  steps: 4000
  grid_every: 500
  scorer:
    name: inception_v3.tv_in1k
    image_size: 299
  samples: 5000
  monitor:
    _target_: mrd.tasks.gan.scores.Scorer
    name: resnet18.a1_in1k
    pretrained: true
    path: null
    image_size: 64
