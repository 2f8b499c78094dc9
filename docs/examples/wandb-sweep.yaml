# wandb sweep docs/examples/wandb-sweep.yaml, then wandb agent with the name that it prints.
project: mrd
method: grid
metric:
  name: ami
  goal: maximize
parameters:
  task.tau:
    values: [5, 10, 20]
  distance.kernel.scale:
    values: [0.5, 1, 2]
command:
  - mrd
  - task=text
  - dataset=reuters_dev # and not a corpus whose labels will score the result
  - experiment_name=bandwidths
  - ${args_no_hyphens}
