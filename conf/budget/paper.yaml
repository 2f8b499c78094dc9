# The values are in <task>/paper.yaml.
# The published protocol.
defaults:
  - override values: paper

name: paper
