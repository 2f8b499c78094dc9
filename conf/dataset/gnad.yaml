# @package _global_
dataset:
  _target_: mrd.datasets.short_texts.gnad
  _partial_: true
  kind: documents or point sets

recipe:
  any:
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 # as the texts are German
