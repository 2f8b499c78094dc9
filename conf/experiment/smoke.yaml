# @package _global_
defaults:
  - override /budget: smoke
  - override /hydra/launcher: joblib

experiment_name: smoke

wandb:
  mode: disabled

hydra:
  sweeper:
    params:
      task: gan,regression,adaptation,toy,text,solvers,cost,robustness,two_sample,losses
      distance: mrd,debiased,tightened,simplified,mmd,wasserstein,sinkhorn,rsd,geodesic,energy,sliced
