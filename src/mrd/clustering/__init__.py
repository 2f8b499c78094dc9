"""Clustering of point sets: DDSC and its baselines."""
