# @package _global_
defaults:
  - override /task: adaptation

experiment_name: table3

hydra:
  sweeper:
    params:
      dataset: "{source:amazon,target:webcam},{source:webcam,target:amazon},{source:amazon,target:dslr},{source:dslr,target:amazon},{source:dslr,target:webcam},{source:webcam,target:dslr}"
      +row/table3: none,wasserstein,sinkhorn,mmd,mrd${ours:debiased,conditional_mmd,conditional_mrd}
      seed: range(3)
