# @package _global_
defaults:
  - /dataset: problems
  - _self_
  - optional /budget/losses@_global_: ${budget/base}
  - optional /budget/losses: ${budget}
  - override /distance: energy_mrd

task:
  _target_: mrd.benchmarks.losses.LossTrial
  reads: a problem to learn
  steps: 1000 # of Adam, with cosine decay; free points take 30% of them
  batch_size: 64 # on each side
  pace: 1 # a factor on the problem's learning rate
  # On the distance, where the network has a loss of its own. Of several, the best score counts.
  weights: [1]
  equal_time: true # also train for as long as these steps take with MMD
  equal_steps: true # false: train only for that long
  block: null # a number: the loss is the mean over pairs of blocks of that size

objective: score

recipe:
  any:
    solver: search
