"""The published records, installed as the package `mrd.results`."""
