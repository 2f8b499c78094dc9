# @package _global_
# Algorithm 3 takes τ and never uses it. Its sums over points equal means, up to a factor, if every
# document has 16 words, and the paper does not say whether they do.
defaults:
  - override /task: text
  - override /vectors: spacy

experiment_name: table1-readings

hydra:
  sweeper:
    params:
      dataset: bbcsport,bbc,reuters
      +row/table1: algorithm3
      distance.reduction: sum,mean
      task.tau: "null,5,10,20"
      seed: range(5)
