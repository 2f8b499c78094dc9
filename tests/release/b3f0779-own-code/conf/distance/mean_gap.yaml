_target_: my_distances.MeanGap
order: 2
