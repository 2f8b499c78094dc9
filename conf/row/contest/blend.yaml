# @package _global_
defaults:
  - override /vectors: sentence
  - override /distance: none

row_name: Blend
