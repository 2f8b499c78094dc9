# @package _global_
task:
  image_size: 224
  steps: ${published.steps}
  evaluate_every: 500
  optimiser:
    learning_rate: 0.1
    backbone_share: 0.1
    decay: 0.0001
    weight_decay: 0.001
    warmup: 0
    cooldown: 0
  statistics: running
  feature_norm_weight: 0.05

tuned:
  none:
    dann: 1.0
    afn: 0.05
  RSD:
    weight: ${oc.select:published.beta_for.${transfer},0.001}
  Geodesic:
    weight: 0.003
  MRD:
    weight: 0.03

needs: { gpus: 1, cores: 4, memory_gb: 32 } # what hydra/launcher=slurm asks for
