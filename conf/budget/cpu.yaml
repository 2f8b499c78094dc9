# @package _global_
# Minutes a run on two cores. Its values are those in each task's own file.
budget:
  name: cpu
