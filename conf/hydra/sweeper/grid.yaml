# Every combination of the options' values, as with Hydra's basic sweeper.
_target_: hydra_plugins.mrd.Grid # mrd.runner.sweeper
params: null # options to sweep, as an experiment's file gives them
max_batch_size: null # the most jobs to hand to the launcher at once
keep_runs: true # false: run in an empty folder, and delete it afterwards
