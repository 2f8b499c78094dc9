# @package _global_
# For task=adaptation: no distance, and mrd.AdaptedClassifier in place of a network.
distance: null

recipe:
  none:
    adaptation: self_training
