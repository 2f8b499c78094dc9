# submitit_slurm, set up so that a job which is pre-empted or times out requeues and resumes.
defaults:
  - submitit_slurm

name: mrd
timeout_min: 240
max_num_timeout: 20
# From the budget's `needs`, if it has any.
cpus_per_task: ${needs:cores}
gpus_per_node: ${needs:gpus}
mem_gb: ${needs:memory_gb}
