# @package _global_
defaults:
  - override /distance: auto

dataset:
  _target_: mrd.readers.domains.folders
  _partial_: true
  kind: two domains of images
  inputs: [source, target] # they count in a run's name by their content
  source: ??? # a folder with one folder of images for each class
  target: ??? # the same, or just images
  scale: null # [black, white] for images of more than eight bits; null: from their values
