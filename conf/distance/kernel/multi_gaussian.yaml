_target_: mrd.MultiGaussian
bandwidth: ${tuned_bandwidth:MultiGaussian,pooled} # or mean, median, or a number
scale: ${tuned:scale,1.0}
detach: ${tuned:detach,false}
variances: [0.25, 0.5, 1.0, 2.0, 4.0]
