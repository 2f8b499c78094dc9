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

# At this budget row/table1/mrd_dense.yaml is the same run as DDSC-MRD, so it takes that name.
dense_row: DDSC-MRD
