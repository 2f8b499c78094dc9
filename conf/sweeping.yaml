defaults:
  - override /hydra/sweeper: grid
