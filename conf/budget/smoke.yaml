# @package _global_
# Its values are in <task>/smoke.yaml.
# Seconds, on generated data, with no network.
defaults:
  - override /budget/base: smoke

budget:
  name: smoke
