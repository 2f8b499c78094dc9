# @package _global_
# Choosing this makes each task read budget/<task>/extended.yaml, in budgets built on extended too.
