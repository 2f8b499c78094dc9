# @package _global_
# budget=smoke with planted problems. <task>/check.yaml says what each task must reach.
defaults:
  - smoke
