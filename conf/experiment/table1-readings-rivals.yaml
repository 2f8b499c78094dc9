# @package _global_
# DDSC's other distances under one literal reading of Algorithm 3, with no option tuned.
defaults:
  - override /task: text
  - override /vectors: spacy

experiment_name: table1-readings

task:
  words: 16
  weights: none
  embedding: eigenvectors
tuned:
  any:
    tau: 10
  MMD:
    scale: 1.0

hydra:
  sweeper:
    params:
      dataset: bbcsport,bbc,reuters
      +row/table1-readings: mmd,sinkhorn,wasserstein,lot,spectral
      seed: range(5)
