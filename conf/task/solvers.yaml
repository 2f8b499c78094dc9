# @package _global_
defaults:
  - /dataset: gaussians
  - /distance/kernel@task.kernel: linear
  - _self_
  - optional /budget/solvers@_global_: ${budget/base}
  - optional /budget/solvers: ${budget}
  - override /distance: none # any other distance is timed too

task:
  _target_: mrd.tasks.solvers.SolverComparison
  reads: a pair of clouds
  sizes: [10, 20, 30, 40, 50] # points in each set
  reference: cvxpy # gives the optimum; or exact, our own solver, which is far quicker

usual_row: null # its table has a row for each measurement

# The paper's form of the MRDs.
recipe:
  any:
    reduction: sum
  SimplifiedMRD:
    penalty: 0.1
