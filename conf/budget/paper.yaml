# @package _global_
# Its values are in <task>/paper.yaml.
# The published protocol.
defaults:
  - /budget/values: paper

budget:
  name: paper
