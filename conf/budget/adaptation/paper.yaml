# @package _global_
task:
  frozen: false
  steps: 10000
  evaluate_every: 500
  batch_size: 32
  optimiser:
    learning_rate: 0.003
    decay: 0.0003
  weights: [0.004, 0.016, 0.0625, 0.25, 1]
  ramp: false

tuned:
  any:
    reduction: sum
  SimplifiedMRD:
    penalty: 0.1

needs: { gpus: 1, cores: 4, memory_gb: 32 } # what hydra/launcher=slurm asks for

# For dry_run=true, until you have a finished run. This is MRD's.
pace:
  step_seconds: { usual: 28 }
  measured_on: one CPU core (AMD EPYC, Zen 3, float32)
