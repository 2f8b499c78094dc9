"""The numerical methods behind the distances, in PyTorch. `cpu` has quicker ones for a CPU."""
