# @package _global_
# Choosing this makes each task read budget/<task>/smoke.yaml, in budgets built on smoke too.
