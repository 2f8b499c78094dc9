# @package _global_
# What all rows share is in task/adaptation.yaml.
defaults:
  - override /distance: none

row_name: Entropic transport

task:
  method: transport
  frozen: true
  last_stage:
    steps: 0
