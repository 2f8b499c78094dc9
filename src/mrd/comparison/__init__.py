"""A permutation test of whether two samples differ, and scores that say where."""
