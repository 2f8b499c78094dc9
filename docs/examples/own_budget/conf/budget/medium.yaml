# @package _global_
defaults:
  - smoke # start from its values; without this list, from cpu's
  - _self_

budget:
  name: medium

task:
  steps: 200
