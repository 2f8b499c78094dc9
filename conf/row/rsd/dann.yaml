# @package _global_
defaults:
  - override /distance: none

row_name: DANN

task:
  method: dann
