# @package _global_
dataset:
  train: null
  test: 7400
