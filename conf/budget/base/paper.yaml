# @package _global_
# Choosing this makes each task read budget/<task>/paper.yaml, in budgets built on paper too.
