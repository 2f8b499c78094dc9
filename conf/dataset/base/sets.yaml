# @package _global_
# What all collections of point sets share.
own_vectors: null # the points are vectors already, so no word vectors are read

# The defaults of mrd.DDSC. docs/benchmarks.md says how they were chosen.
recipe:
  DebiasedMRD:
    calibrate: true
    kernel: MultiGaussian
    penalty_for_sets: 0.02
    embedding: eigenvectors
