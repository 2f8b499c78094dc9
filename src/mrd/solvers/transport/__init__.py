"""Optimal transport: exact, and with an entropy term."""
