# @package _global_
defaults:
  - override /vectors: sentence
  - override /distance: mrd

row_name: Blend with ${distance_name:}
