defaults:
  - kernel: tuned

_target_: mrd.MMD
unbiased: ${tuned:unbiased,false}
squared: ${tuned:squared,false}
precision: float64 # or float32, which is quicker
