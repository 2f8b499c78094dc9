# @package _global_
task:
  words: 16
  weights: none
  embedding: eigenvectors

tuned:
  any:
    reduction: sum
    # The other rows are Wang et al.'s, whose graph keeps each document's nearest neighbours.
    # How many is our guess.
    tau: ${tuned:tau_of.${task.method},10}
    tau_of: { spectral: null }
  # Algorithm 3 takes τ and never uses it. experiment=table1-readings tries other readings.
  MRD: &dense { tau: null }
  SimplifiedMRD: *dense
  TightenedMRD: *dense
  MMD:
    scale: 1.0

# At this budget row/table1/mrd_dense.yaml is the same run as DDSC-MRD, so it takes that name.
dense_row: DDSC-MRD
