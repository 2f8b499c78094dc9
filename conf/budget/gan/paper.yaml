# @package _global_
task:
  width: 64
  steps: 10000
  batch_size: 128
  learning_rate: 0.0001
  generator_share: 1.0
  cooldown: 0
  power: 1
  averaging: 0
  grid_every: 500
  scorer:
    name: inception
    image_size: 299
  samples: 10000

tuned:
  RSD:
    critic_outputs: 192
  Geodesic:
    critic_outputs: 192

needs: { gpus: 1, cores: 4, memory_gb: 32 } # what hydra/launcher=slurm asks for

# For dry_run=true, until you have a finished run. This is SMRDGAN's.
pace:
  step_seconds: { usual: 4.4, celeba: 28 }
  measured_on: one CPU core (AMD EPYC, Zen 3, float32)
