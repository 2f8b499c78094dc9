# @package _global_
defaults:
  - override /task: text

experiment_name: table1

hydra:
  sweeper:
    params:
      dataset: reuters_draw
      +row/table1: kmeans,spectral,d2,pd2,mmd,sinkhorn,wasserstein,lot,mrd${ours:mrd_16_words,mrd_dense,debiased}
      seed: range(20)
