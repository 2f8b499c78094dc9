"""How badly one sample explains each row of the other."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches

from mrd.comparison.statistics import gaussian

PENALTY = 0.1
MOST_SOURCES = 1000


def residuals(
    targets: np.ndarray, sources: np.ndarray, bandwidth: float, random: np.random.Generator
) -> np.ndarray:
    """Each target's term of the squared simplified MRD: 0 is explained, and 1 not at all."""
    sources = sources[random.permutation(len(sources))[:MOST_SOURCES]]
    values, vectors = np.linalg.eigh(
        gaussian(euclidean_distances(sources, squared=True), bandwidth)
    )
    vectors *= np.sqrt(values + 2 * PENALTY) / (values + PENALTY)
    explained = np.empty(len(targets))
    for part in gen_batches(len(targets), MOST_SOURCES):
        cross = gaussian(euclidean_distances(targets[part], sources, squared=True), bandwidth)
        explained[part] = np.square(cross @ vectors).sum(1)
    return (1 - explained).clip(0, 1)
