from mrd.benchmarks.two_sample.task import Power as Power
