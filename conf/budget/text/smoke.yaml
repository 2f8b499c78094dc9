# @package _global_
task:
  tau: 10
  generated: true

tuned:
  MMD:
    scale: 1.0
