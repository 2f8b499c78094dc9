# @package _global_
task:
  image_size: 224
  precision: float32
  steps: ${published.steps}
  evaluate_every: 500
  optimiser:
    learning_rate: 0.1
    backbone_share: 0.1
    decay: 0.0001
  statistics: running
  feature_norm_weight: 0.05

tuned:
  none:
    afn: 0.05

needs: { gpus: 1, cores: 4, memory_gb: 32 } # what hydra/launcher=slurm asks for
