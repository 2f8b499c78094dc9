# @package _global_
task:
  backbone:
    name: test_resnet
    pretrained: false
  steps: 60
  evaluate_every: 30
  batch_size: 12
  optimiser:
    learning_rate: 0.1
    decay: 0.05
    weight_decay: 0.001
    warmup: 0
    cooldown: 0
  feature_norm_weight: 0.05
  generated: true

tuned:
  none:
    dann: 1.0
    afn: 0.05
    statistics: { distance: running }
  RSD:
    weight: ${oc.select:published.beta_for.${transfer},0.001}
  Geodesic:
    weight: 0.003
  MRD:
    weight: 0.03
