# @package _global_
task:
  words: 16
  weights: none
  tau: null
  embedding: eigenvectors

tuned:
  any:
    reduction: sum
  MMD:
    scale: 1.0
