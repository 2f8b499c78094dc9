# @package _global_
defaults:
  - base/sets
  - _self_
  - override /distance: debiased

dataset:
  _target_: mrd.datasets.set_collections.collection
  _partial_: true
  kind: documents or point sets
  name: digits # or shapes, objects, adult, fashion, solids, styles, taxis, musk1, elephant
  draw: ${seed}
