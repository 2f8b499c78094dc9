# The values are in <task>/smoke.yaml.
# Seconds, on generated data, with no network.
defaults:
  - override values: smoke

name: smoke
