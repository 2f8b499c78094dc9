# @package _global_
# What all rows share is in task/gan.yaml.
defaults:
  - override /distance: none

row_name: WGAN-GP

recipe:
  none:
    normalisation: none
    learning_rate: 0.0015
