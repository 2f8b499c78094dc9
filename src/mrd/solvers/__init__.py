"""The numerical methods behind the distances, grouped by the problem that they solve."""
