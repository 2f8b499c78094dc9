"""A clustering's scores against the labels, and how they vary with the choice of items.

Seeds move only the starts of k-means, so they say nothing about other documents. A run therefore
also clusters random halves of its items, each from the start. Scoring the whole run's clusters on
a sample would not do: it misses that other items give other clusters, which is most of the spread.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from mrd.store.records import ON_HALF

SPLITS = 2  # Each gives two halves.
MOST_ITEMS = 5000  # The halves take up to twice as long as the run, so larger runs go without.

Clusters = Mapping[int, int]  # by position, for the items that have one


def against(labels: Sequence[str], clusters: Clusters) -> dict[str, float]:
    labelled = [(labels[index], cluster) for index, cluster in clusters.items() if labels[index]]
    if len({label for label, _ in labelled}) < 2:
        return {}
    known, assigned = zip(*labelled, strict=True)
    return {
        "ami": adjusted_mutual_info_score(known, assigned),
        "ari": adjusted_rand_score(known, assigned),
    }


def by_svm(distances: Any, labels: Sequence[str], seed: int) -> float:
    """The accuracy in ten folds under the kernel exp(−γD). Inner folds choose γ and C."""

    def kernel(gamma: float, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.exp(-gamma * distances[rows.astype(int), columns.astype(int).T])

    kernels = [partial(kernel, factor / np.median(distances)) for factor in (0.5, 1, 2, 4)]
    search = GridSearchCV(SVC(), {"kernel": kernels, "C": [1, 10, 100]}, cv=3)
    folds, labelled = StratifiedKFold(10, shuffle=True, random_state=seed), np.flatnonzero(labels)
    known = np.array(labels)[labelled]
    return float(cross_val_score(search, labelled[:, None], known, cv=folds).mean())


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
        for number, of_half in enumerate(scores, 1)
        for name, value in of_half.items()
    }
