"""Adapting a classifier to a domain without labels, on arrays of features."""
