# @package _global_
defaults:
  - override /task: two_sample

experiment_name: power

hydra:
  sweeper:
    params:
      dataset.case: >-
        shift,column,scale,correlation,mode,ring,mnist_01,office_dslr,
        heavy_shift,skewed_shift,partial_scale,factor,tight_mode,saddle,mnist_49,office_amazon,
        null_normal,null_tiny,null_unequal,null_units,null_ties,null_groups,null_mnist,null_office
