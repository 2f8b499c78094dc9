"""The regressions behind the MRDs: one direction at a time, batched, and without autograd."""
