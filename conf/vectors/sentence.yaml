# @package _global_
# Our best recipe, unless task.method or distance says otherwise.
defaults:
  - override /distance: none

vectors:
  _target_: mrd.datasets.vectors.sentence
  _partial_: true
  model: sentence-transformers/all-MiniLM-L6-v2 # a sentence-transformers model's name or folder

recipe:
  any:
    method: blend
    restarts: 30
