_target_: mrd.Gaussian
bandwidth: ${tuned_bandwidth:Gaussian,mean} # or median, pooled, or a number
scale: ${tuned:scale,1.0}
detach: ${tuned:detach,false}
