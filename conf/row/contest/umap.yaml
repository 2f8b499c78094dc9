# @package _global_
# What all rows share is in task/text.yaml.
defaults:
  - override /vectors: sentence
  - override /distance: none

row_name: UMAP and HDBSCAN

task:
  method: umap
