# @package _global_
# The contest's best rows on corpora of many topics.
defaults:
  - contest
  - _self_

experiment_name: topics

hydra:
  sweeper:
    params:
      dataset: stackoverflow,banking77,gnad,bbc
      +row/contest: kmeans,blend,blend_auto,umap
      seed: range(3)
