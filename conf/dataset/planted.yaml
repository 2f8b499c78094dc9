# @package _global_
dataset:
  _target_: mrd.datasets.planted.corpus
  _partial_: true
  kind: documents or point sets

own_vectors: # its words are made up
  _target_: mrd.datasets.planted.vectors
  _partial_: true
