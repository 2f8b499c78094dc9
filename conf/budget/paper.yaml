# @package _global_
# Its values are in <task>/paper.yaml.
# The published protocol. Tables name what we had to guess.
defaults:
  - override /budget/base: paper

budget:
  name: paper

our_rows: false
