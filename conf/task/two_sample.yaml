# @package _global_
defaults:
  - /dataset: cases
  - _self_
  - optional /budget/two_sample@_global_: ${budget/base}
  - optional /budget/two_sample: ${budget}
  - override /distance: none # any other distance is scored too, as the test's only statistic

task:
  _target_: mrd.benchmarks.two_sample.Power
  reads: two distributions
  tests: [mmd_alone, mrd_alone, median_mmd, energy, classifier, ks] # beside mrd.compare
  trials: 500
  permutations: 199 # for every test that permutes
  level: 0.05

usual_row: ${tuned:row,'<distance>'}

recipe:
  any:
    reduction: sum
  SimplifiedMRD:
    penalty: 0.1
  none:
    row: ""
