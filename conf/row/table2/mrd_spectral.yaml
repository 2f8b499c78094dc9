# @package _global_
defaults:
  - override /distance: mrd

row_name: ${tuned:row,Scaled ${distance_name:}}, normalisation=${task.normalisation}

task:
  normalisation: spectral
