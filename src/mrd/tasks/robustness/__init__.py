from mrd.tasks.robustness.task import Robustness as Robustness
