# @package _global_
defaults:
  - /dataset: dsprites
  - _self_
  - optional /budget/regression@_global_: ${budget/base}
  - optional /budget/regression: ${budget}
  - override /distance: rsd

task:
  _target_: mrd.tasks.regression.FactorRegression
  reads: images with known factors
  backbone:
    _target_: mrd.training.backbones.Backbone
    name: resnet18.tv_in1k # any timm model
    pretrained: true
    path: null # a .safetensors file, in place of the download
  image_size: 32
  precision: float32 # or bfloat16; auto: that where the hardware has it
  steps: 1200
  evaluate_every: 300
  batch_size: 36 # from each domain
  optimiser:
    _target_: mrd.training.sgd.AnnealedSGD
    learning_rate: 0.1
    backbone_share: 1.0
    decay: 0
    momentum: 0.9
    nesterov: true
    weight_decay: 0.003
    warmup: 0.1 # the first share of the steps, over which the rate rises from 0
    cooldown: 0.9 # the last share, over which it falls to 0
  method: distance # with distance=none this is source only, and dann and afn are possible
  weight: ${tuned:weight,${tuned:${task.method},0.003}} # on the distance, or DANN's or AFN's loss
  batch_norm: false # before the regressor
  # For the backbone's batch norm at evaluation. running: the averages from training, as in the
  # authors' code. domain: measured on the domain's unlabelled images. The record has both errors.
  statistics: ${tuned:statistics.${task.method},domain}
  # Equation 8 adds feature_norm_weight · (‖F‖^power − feature_norm^power)² on the source's batch.
  feature_norm: null
  feature_norm_weight: 1.0e-5 # a higher one spoils the fit to the source; a lower one sets no norm
  feature_norm_power: 1
  generated: false # read dataset=squares, whatever dataset is named

objective: mae
usual_row: ${tuned:row.${task.method},'<distance>'}
usual_row_shows: [task.method] # so a change to it is not added to the row's name

transfer: ${oc.select:dataset.source,none}_${oc.select:dataset.target,none}

# Our settings for each distance, by its class, which ${tuned:key,default} looks up.
# docs/papers.md says where these come from.
recipe:
  any:
    reduction: sum
  none:
    row: { dann: DANN, afn: AFN }
    distance: 0.0
    dann: 0.01
    afn: 0.001
    statistics: { distance: domain } # of source only; running keeps it from seeing the target at all
  RSD:
    weight: 0.0003
    mismatch_penalty: ${oc.select:published.gamma_for.${transfer},${published.gamma}}
  Geodesic:
    weight: 0.001
  MRD:
    solver: search
    weight: 0.003
  SimplifiedMRD:
    penalty: 0.1
  DebiasedMRD:
    weight: 0.03
