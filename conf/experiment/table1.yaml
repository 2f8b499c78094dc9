# @package _global_
defaults:
  - override /task: text
  - override /vectors: spacy # also for a user's own documents

experiment_name: table1

hydra:
  sweeper:
    params:
      dataset: bbcsport,bbc,reuters
      +row/table1: kmeans,spectral,d2,pd2,mmd,sinkhorn,wasserstein,lot,mrd${ours:mrd_16_words,mrd_dense,debiased}
      seed: range(5)
