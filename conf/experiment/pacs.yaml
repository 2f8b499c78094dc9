# @package _global_
defaults:
  - override /task: adaptation
  - override /dataset: pacs

experiment_name: pacs

hydra:
  sweeper:
    params:
      dataset: "{source:photo,target:art_painting},{source:photo,target:cartoon},{source:photo,target:sketch},{source:art_painting,target:photo},{source:art_painting,target:cartoon},{source:art_painting,target:sketch},{source:cartoon,target:photo},{source:cartoon,target:art_painting},{source:cartoon,target:sketch},{source:sketch,target:photo},{source:sketch,target:art_painting},{source:sketch,target:cartoon}"
      +row/table3: linear,none,mmd,mrd,subspace,transport,self_training
      seed: range(3)
