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
  feature_norm_power: ${tuned:power_at_norm.${task.feature_norm},2} # equation 8 squares the norm

tuned:
  any:
    power_at_norm: { None: 1 } # With no norm it has no effect, so such a run keeps its name.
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

# For dry_run=true, until you have a finished run. This is RSD's.
pace:
  step_seconds: { usual: 12 }
  measured_on: one CPU core (AMD EPYC, Zen 3, float32)
