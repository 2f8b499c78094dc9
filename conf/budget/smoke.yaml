# @package _global_
# Its values are in <task>/smoke.yaml.
# Seconds, on generated data, with no network.
defaults:
  - /budget/values: smoke

budget:
  name: smoke
