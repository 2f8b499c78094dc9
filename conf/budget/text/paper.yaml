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

as_printed: "" # here that row of Table 1 is the same run as DDSC-MRD, so it has the same name
