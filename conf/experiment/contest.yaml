# @package _global_
defaults:
  - override /task: text

experiment_name: contest

# No paper has this table, so budget=paper leaves its settings alone.
task:
  words: 24
  weights: equal
  tau: 10
  embedding: diffusion
tuned:
  any:
    reduction: mean

hydra:
  sweeper:
    params:
      dataset: bbcsport,reuters_dev,bbc,reuters
      +row/contest: tfidf_kmeans,tfidf_graph,lsa_kmeans,lsa_graph,kmeans,mmd,wasserstein,mrd,blend_mrd,blend,blend_auto,umap
      seed: range(5)
