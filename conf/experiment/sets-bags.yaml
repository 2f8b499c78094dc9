# @package _global_
# Bags of a few points in many dimensions, whose labels are classes and no clusters.
defaults:
  - sets
  - _self_

task:
  classify: true

hydra:
  sweeper:
    params:
      dataset.name: musk1,elephant
