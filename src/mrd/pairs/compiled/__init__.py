"""The fast path for all pairs: Numba code that gives each pair of sets one SIMD lane."""
