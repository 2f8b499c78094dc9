_target_: mrd.benchmarks.two_sample.cases.cases
_partial_: true
kind: two distributions
case: correlation # conf/experiment/power.yaml lists them all
