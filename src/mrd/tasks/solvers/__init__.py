from mrd.tasks.solvers.task import SolverComparison as SolverComparison
