from mrd.tasks.cost.task import Cost as Cost
