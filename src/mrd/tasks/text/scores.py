"""A clustering's scores against the labels, and how they vary with the choice of items.

Seeds move only the starts of k-means, so they say nothing about other documents. A run therefore
also clusters random halves of its items, each from the start. Scoring the whole run's clusters on
a sample would not do: it misses that other items give other clusters, which is most of the spread.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from mrd.store.records import ON_HALF

SPLITS = 2  # Each gives two halves.
MOST_ITEMS = 5000  # The halves take up to twice as long as the run, so larger runs go without.

Clusters = Mapping[int, int]  # by position, for the items that have one


def against(labels: Sequence[str], clusters: Clusters) -> dict[str, float]:
    labelled = [(labels[index], cluster) for index, cluster in clusters.items() if labels[index]]
    if len({label for label, _ in labelled}) < 2:
        return {}
    known, found = zip(*labelled, strict=True)
    return {
        "ami": adjusted_mutual_info_score(known, found),
        "ari": adjusted_rand_score(known, found),
    }


def on_halves(
    labels: Sequence[str], cluster_only: Callable[[list[int]], Clusters], seed: int
) -> dict[str, float]:
    """Scores such as ami@half1. Runs with one seed have the same halves, whatever their method."""
    if len(labels) > MOST_ITEMS or len(set(labels) - {""}) < 2:
        return {}
    random = np.random.default_rng(seed)
    orders = (random.permutation(len(labels)) for _ in range(SPLITS))
    halves = [sorted(half.tolist()) for order in orders for half in np.array_split(order, 2)]
    try:
        with warnings.catch_warnings(action="ignore"):  # The whole run has given its own.
            scores = [against(labels, cluster_only(half)) for half in halves]
    except ValueError:  # A half has too few items for its clusters.
        return {}
    if not all(scores):
        return {}
    return {
        f"{name}{ON_HALF}{number}": value
        for number, found in enumerate(scores, 1)
        for name, value in found.items()
    }
