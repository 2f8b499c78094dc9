# @package _global_
defaults:
  - /dataset: office31
  - _self_
  - optional /budget/adaptation@_global_: ${budget/base}
  - optional /budget/adaptation: ${budget}

task:
  _target_: mrd.tasks.adaptation.Adaptation
  reads: two domains of images
  # network: equation 12 of the MRD paper, with the distance. With distance=auto or none, on frozen
  # features: self_training is mrd.AdaptedClassifier, linear the same without the target, and
  # subspace and transport are skada's. These four read no option below precision.
  method: ${tuned:adaptation,network}
  backbone:
    _target_: mrd.training.backbones.Backbone
    name: resnet50.tv_in1k # any timm model
    pretrained: true
    path: null # a .safetensors file, in place of the download
  frozen: true # train on cached features, and leave the backbone alone
  image_size: 224
  precision: float32 # or bfloat16; auto: that where the hardware has it
  bottleneck: 256
  steps: 300
  evaluate_every: 25 # also how often pseudo-labels are renewed
  batch_size: 64 # from each domain
  optimiser:
    _target_: mrd.training.sgd.AnnealedSGD
    learning_rate: 0.05
    backbone_share: 0.1
    decay: 0.01
    momentum: 0.9
    nesterov: false
    weight_decay: 0.0005
    warmup: 0 # the first share of the steps, over which the rate rises from 0
    cooldown: 0 # the last share, over which it falls to 0
  # One network is trained for each weight on the distance, and one is chosen without target labels.
  weights: [0.0625, 0.25, 1, 4, 16]
  # It is the one that agrees best with k-means on the target, started from the source's class means.
  weight_rule: classes
  ramp: true # raise the weight from 0 over the first half of training
  conditional: false # compare only images of one (predicted) class; for distances with a kernel
  balancing_rounds: 5 # move pseudo-labels towards equal classes
  # With frozen features: go on from the chosen network, and train a ResNet's last stage too.
  last_stage:
    _target_: mrd.tasks.adaptation.LastStage
    steps: 0
    evaluate_every: 100
    batch_size: 32
    learning_rate: 0.003 # in the optimiser above, so the stage gets backbone_share of it
    warmup: 0 # these two take the place of the optimiser's
    cooldown: 0
  generated: false # read dataset=patches, whatever dataset is named

objective: accuracy
usual_row: ${tuned:row.${task.method},'<distance>'}
usual_row_shows: [task.method] # so a change to it is not added to the row's name

# Our settings for each distance, by its class, which ${tuned:key,default} looks up.
recipe:
  any:
    kernel: MultiGaussian
    bandwidth: pooled
    detach: true
    reduction: mean
  none:
    row:
      self_training: AdaptedClassifier
      linear: Linear, source only
      subspace: Subspace alignment
      transport: Entropic transport
  MRD:
    solver: search
  DebiasedMRD:
    detach: false # A bandwidth that is held still rewards shrinking the features.
  MMD:
    squared: true
