# @package _global_
defaults:
  - /dataset: gaussians
  - /distance/kernel@task.kernel: linear
  - _self_
  - optional /budget/solvers: ${budget_file:}
  - override /distance: none # any other distance is timed too

task:
  _target_: mrd.tasks.solvers.SolverComparison
  reads: a pair of clouds
  sizes: [10, 20, 30, 40, 50] # points in each set

row_name: "" # its table has a row for each measurement
