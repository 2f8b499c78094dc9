# @package _global_
# For a user's own documents: our best recipe or, if a distance is named, DDSC with that distance.
defaults:
  - override /distance: none

vectors:
  _target_: mrd.datasets.vectors.sentence
  _partial_: true
  # A sentence-transformers model's name or folder.
  model: ${tuned:encoder,sentence-transformers/all-MiniLM-L6-v2}

recipe:
  any:
    restarts: ${tuned:restarts_of.${task.method},30}
    restarts_of: { blend: null }
  none:
    method: blend
