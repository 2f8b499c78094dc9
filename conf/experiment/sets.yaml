# @package _global_
defaults:
  - override /task: text
  - override /dataset: collection

experiment_name: sets

# No paper has this table, so budget=paper leaves its settings alone.
task:
  weights: equal
  embedding: eigenvectors

hydra:
  sweeper:
    params:
      dataset.name: digits,shapes,objects,adult,fashion,solids,styles,taxis
      +row/sets: wasserstein,sliced,mmd,narrow_mmd,default
      seed: range(5)
