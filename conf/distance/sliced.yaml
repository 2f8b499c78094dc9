_target_: mrd.SlicedWasserstein
p: ${tuned:p,2}
projections: ${tuned:projections,128}
seed: 0 # of the directions; null draws new ones at each call
