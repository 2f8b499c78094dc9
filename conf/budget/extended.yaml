# @package _global_
# Its values are in <task>/extended.yaml.
# Up to about an hour of one core a run. A task with no such file keeps cpu's values.
defaults:
  - override /budget/base: extended

budget:
  name: extended
