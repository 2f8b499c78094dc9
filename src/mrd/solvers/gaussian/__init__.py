"""Gaussian kernel matrices and their sums, with derivatives written out by hand for speed."""
