_target_: mrd.Energy
unbiased: ${tuned:unbiased,false}
squared: ${tuned:squared,false}
