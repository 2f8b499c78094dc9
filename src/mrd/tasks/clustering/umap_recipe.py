"""The clusters of BERTopic (Grootendorst 2022): HDBSCAN on five dimensions from UMAP."""

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import pairwise_distances_argmin

from mrd._core.errors import needs_package

NEIGHBOURS, DIMENSIONS = 15, 5  # BERTopic's defaults
# The smallest topic has this many documents for each root of the corpus's size. docs/contest.md
# says how that was chosen.
SMALLEST_TOPIC = 0.7


def cluster(vectors: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The labels and the embedding. As scores need a cluster for all, outliers join the nearest."""
    umap = needs_package("umap", "umap-learn", "task.method=umap")
    if vectors.shape[0] <= NEIGHBOURS:
        raise ValueError(f"method=umap needs more than {NEIGHBOURS} items")
    options = {"n_components": DIMENSIONS, "min_dist": 0, "metric": "cosine", "n_jobs": 1}
    embedding = umap.UMAP(NEIGHBOURS, random_state=seed, **options).fit_transform(vectors)
    smallest = max(5, int(SMALLEST_TOPIC * len(embedding) ** 0.5))
    labels = HDBSCAN(smallest, copy=True).fit_predict(embedding)
    if labels.max() < 0:
        return np.zeros_like(labels), embedding
    means = np.vstack([vectors[labels == topic].mean(0) for topic in range(labels.max() + 1)])
    nearest = pairwise_distances_argmin(vectors, np.asarray(means), metric="cosine")
    return np.where(labels < 0, nearest, labels), embedding
