# @package _global_
defaults:
  - override /task: text
  - override /vectors: spacy # also for a user's own documents
  - override /distance: mrd

experiment_name: table1-choices

hydra:
  sweeper:
    params:
      dataset: bbcsport,reuters_dev,bbc,reuters
      task: "{tau:10},{words:16},{weights:none},{weights:counts},{weights:tfidf},{edges:either},{embedding:eigenvectors},{gamma:local},{pairs:nearest},{tau:5},{tau:7},{tau:15},{tau:20},{tau:40}"
