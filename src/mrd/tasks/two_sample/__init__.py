from mrd.tasks.two_sample.task import Power as Power
