# @package _global_
# Three more seeds for the rows that the paper's claim rests on.
defaults:
  - rsd-table1
  - _self_

hydra:
  sweeper:
    params:
      +row/rsd: none,none_bn,dann,dann_bn
      seed: range(3,6)
