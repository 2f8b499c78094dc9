# @package _global_
# For a user's own documents: our best recipe or, if a distance is named, DDSC with that distance.
defaults:
  - sentence
  - _self_

recipe:
  any:
    method: ddsc
  none:
    method: blend
