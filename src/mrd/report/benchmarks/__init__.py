"""The tables of our own experiments."""
