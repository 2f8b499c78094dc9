# @package _global_
defaults:
  - /dataset: mnist
  - _self_
  - optional /budget/gan@_global_: ${budget/base}
  - optional /budget/gan: ${budget}

task:
  _target_: mrd.tasks.gan.ImageGeneration
  reads: images to imitate
  width: 32 # of both networks' narrowest layer
  normalisation: ${tuned:normalisation,batch} # in the critic: none, spectral or batch
  critic_outputs: ${tuned:critic_outputs,1}
  precision: float32 # or bfloat16; auto: that where the hardware has it
  steps: 1000 # of the generator
  critic_steps: 5 # for each of the generator's
  batch_size: 32
  learning_rate: ${tuned:learning_rate,0.0005}
  generator_share: ${tuned:generator_share,1.0} # of that learning rate
  cooldown: 0.5 # the last share of the steps, over which both rates fall to 0
  penalty: 10 # on the critic's gradient
  power: ${tuned:power,2} # 2 squares the distance, as distance.squared does for MMD
  averaging: 0.99 # the decay of a running mean of the generator's weights
  grid_every: 250
  scorer:
    _target_: mrd.tasks.gan.scores.Scorer
    name: resnet18.a1_in1k # or any timm model
    pretrained: true # for a timm model
    path: null # a .safetensors file, in place of the download
    image_size: 64 # for a timm model
  samples: 2000 # generated, and at most as many from the test set
  held_out: false # for choosing settings: score on training images, which training then leaves out
  monitor: null # a second, cheaper scorer, whose Fréchet distance is noted at every grid
  generated: false # read dataset=discs, whatever dataset is named

usual_row: ${tuned:row,'Scaled <distance>'}

# Our settings for each distance, by its class, which ${tuned:key,default} looks up.
# docs/papers.md says how these were chosen.
recipe:
  any:
    bandwidth: 1.0
    reduction: sum
  none:
    row: WGAN-GP
    normalisation: none
    learning_rate: 0.0015
  MRD:
    row: SMRDGAN
    solver: search
  SimplifiedMRD:
    penalty: 0.1
  DebiasedMRD:
    power: 1 # It is squared already.
  EnergyMRD:
    power: 1
  MMD:
    row: SMMDGAN
    normalisation: spectral
    unbiased: true
    squared: true
    power: 1
  # Subspaces can differ only in more dimensions than the batch has images.
  RSD:
    critic_outputs: 96
  Geodesic:
    critic_outputs: 96

# A budget that slows the generator does so for the scaled losses, and not for WGAN-GP.
tuned:
  none:
    generator_share: 1.0
