# @package _global_
# Its values are in <task>/paper.yaml.
# The published protocol.
defaults:
  - override /budget/base: paper

budget:
  name: paper
