from mrd.tasks.regression.task import FactorRegression as FactorRegression
