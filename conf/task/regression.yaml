# @package _global_
defaults:
  - /dataset: dsprites
  - _self_
  - optional /budget/regression: ${budget_file:}
  - override /distance: rsd

task:
  _target_: mrd.tasks.regression.FactorRegression
  reads: images with known factors
  backbone:
    _target_: mrd.networks.backbones.Backbone
    name: resnet18.a1_in1k # any timm model
    pretrained: true
    path: null # a .safetensors file, in place of the download
  image_size: 32
  precision: auto # auto: bfloat16 where the hardware has it
  steps: 200
  evaluate_every: 100
  batch_size: 36 # from each domain
  optimiser:
    _target_: mrd.training.sgd.AnnealedSGD
    learning_rate: 0.3
    backbone_share: 1.0
    decay: 0.02
    momentum: 0.9
    nesterov: true
    weight_decay: 0.001
    warmup: 0 # the first share of the steps, over which the rate rises from 0
    cooldown: 0 # the last share, over which it falls to 0
  method: distance # with distance=none this is source only, and dann and afn are possible
  weight: ${tuned:weight,${tuned:${task.method},0.003}} # on the distance, or DANN's or AFN's loss
  batch_norm: false # before the regressor
  # For the backbone's batch norm at evaluation. running: the averages from training, as in the
  # authors' code. domain: measured on the domain's unlabelled images. The record has both errors.
  statistics: ${tuned:statistics.${task.method},domain}
  # Equation 8 adds feature_norm_weight · (‖F‖^power − feature_norm^power)² on the source's batch.
  feature_norm: null
  feature_norm_weight: 0.0002 # a high learning rate needs a gentler one
  feature_norm_power: 1
  generated: false # read dataset=squares, whatever dataset is named

row_name: ${tuned:row.${task.method},${distance_name:}}${changes:method}

transfer: ${oc.select:dataset.source,none}_${oc.select:dataset.target,none}

# docs/regression.md says where these come from.
tuned:
  none:
    row: { dann: DANN, afn: AFN }
    distance: 0.0
    dann: 1.0
    afn: 0.001
    statistics: { distance: running } # source only never sees the target
  RSD:
    weight: ${oc.select:published.beta_for.${transfer},0.001}
    mismatch_penalty: ${oc.select:published.gamma_for.${transfer},${published.gamma}}
  Geodesic:
    weight: 0.003
  MRD:
    solver: search
    weight: 0.03
