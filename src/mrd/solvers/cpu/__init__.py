"""Solvers that go through NumPy, BLAS and Numba, with gradients worked out by hand."""
