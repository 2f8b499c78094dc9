# @package _global_
# Algorithm 3 with the settings that the paper states. Its sweep adds those that it leaves open.
defaults:
  - override /distance: mrd

row_name: Algorithm 3, tau=${task.tau}

task:
  words: 16
  weights: none
  embedding: eigenvectors
