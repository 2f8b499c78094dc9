"""Distances as losses: how well a small network learns with each, on ten kinds of problem."""

from mrd.benchmarks.losses.task import LossTrial as LossTrial
