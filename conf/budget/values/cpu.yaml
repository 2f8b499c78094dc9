# @package _global_
# This group holds no settings. Its option names the file that a task reads in budget/<task>/.
