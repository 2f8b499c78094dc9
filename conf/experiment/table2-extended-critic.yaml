# @package _global_
# MMD on SMRDGAN's critic, as the paper's two methods differ in that as well as in their distance.
defaults:
  - table2-extended
  - _self_

hydra:
  sweeper:
    params:
      dataset: cifar10
      +row/table2: mmd_batch
