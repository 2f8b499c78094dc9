# @package _global_
defaults:
  - override /distance: mmd

row_name: ${tuned:row,Scaled ${distance_name:}}, normalisation=${task.normalisation}

task:
  normalisation: batch
