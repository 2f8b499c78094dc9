# @package _global_
# It only calls the distance, as task=cost does, so one of ours is enough.
leave_out: [debiased, tightened, simplified, mmd, wasserstein, sinkhorn, rsd, geodesic, energy, sliced]
