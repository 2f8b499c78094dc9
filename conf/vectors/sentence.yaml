# @package _global_
# Our best recipe, unless task.method or distance says otherwise.
defaults:
  - override /distance: none

vectors:
  _target_: mrd.datasets.vectors.sentence
  _partial_: true
  # A sentence-transformers model's name or folder.
  model: ${tuned:encoder,sentence-transformers/all-MiniLM-L6-v2}
  prompt: null # what the model wants before each text, such as 'query: '
  revision: null # a branch, tag or commit on the Hub

recipe:
  any:
    method: blend
    restarts: ${tuned:restarts_of.${task.method},30}
    restarts_of: { blend: null }
