# @package _global_
# Rows beyond the paper, on the frozen features of a stronger backbone.
defaults:
  - override /task: adaptation

experiment_name: table3

hydra:
  sweeper:
    params:
      dataset: "{source:amazon,target:webcam},{source:webcam,target:amazon},{source:amazon,target:dslr},{source:dslr,target:amazon},{source:dslr,target:webcam},{source:webcam,target:dslr}"
      +row/table3: dinov2_none,dinov2_conditional_mmd,dinov2_conditional_mrd
      seed: range(3)
