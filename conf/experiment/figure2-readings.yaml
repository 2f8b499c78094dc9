# @package _global_
# Other ways to fill in what the paper leaves unsaid about the spiral.
defaults:
  - override /task: toy

experiment_name: figure2-readings
row_name: <distance>, ${reading_name}

hydra:
  sweeper:
    params:
      seed: range(5)
      +reading/figure2: scaled,unscaled,plain
      distance: wasserstein,sinkhorn,mmd,mrd
