_target_: mrd.benchmarks.losses.problems.problems
_partial_: true
kind: a problem to learn
problem: thin # or round, mixture, drawing, prior, alignment, far, narrow, shape, colours
held_out: false # false: the form for choosing settings; true: the one to report, which may read Fashion-MNIST
