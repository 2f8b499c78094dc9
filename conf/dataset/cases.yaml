_target_: mrd.tasks.two_sample.cases.load
_partial_: true
kind: two distributions
case: correlation # conf/experiment/power.yaml lists them all
