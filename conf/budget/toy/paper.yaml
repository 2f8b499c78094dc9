# @package _global_
# The paper states only the network and its 1,024 points, so nothing of ours is added to those.
# The optimiser, the batch, the length and the kernels are guesses, which stay as at budget=cpu.
task:
  input_gain: 1
  scaled: false

tuned:
  MRD:
    weights: [0.5, 0.5]
  SimplifiedMRD:
    weights: [0.5, 0.5]
