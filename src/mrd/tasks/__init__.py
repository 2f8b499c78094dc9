"""Experiments, one a package: the loop in task.py, beside the helpers that only it uses."""
