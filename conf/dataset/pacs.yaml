# @package _global_
defaults:
  - override /distance: auto

dataset:
  _target_: mrd.datasets.photographs.pacs
  _partial_: true
  kind: two domains of images
  source: photo # photo, art_painting, cartoon or sketch
  target: art_painting
