# @package _global_
# Three planted topics. Nothing is trained, so a cut gradient does not show here.
tuned:
  DebiasedMRD:
    penalty: 0.03

expect: { ami: [0.7, 1.01] }
leave_out: [rsd, geodesic] # They compare subspaces, which tell little of these topics.
