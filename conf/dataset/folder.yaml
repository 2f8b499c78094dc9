# @package _global_
defaults:
  - override /vectors: auto

dataset:
  _target_: mrd.readers.document_files.folder
  _partial_: true
  kind: documents or point sets
  path: ??? # text files, optionally in one folder for each class
  suffixes: [.txt, .text, .md, ""]
  encoding: utf-8
