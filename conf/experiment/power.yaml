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
        wide_corner,tight_corner,perturbed_1d,perturbed_2d,
        checkerboard,blobs,heaped,two_humps,plain_shift,plain_scale,
        null_normal,null_tiny,null_unequal,null_units,null_ties,null_groups,null_mnist,null_office,
        null_subjects,null_copies,null_series
