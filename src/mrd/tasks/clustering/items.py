"""Documents and sets of points in one form, with keys that copies share."""

from collections.abc import Sequence

import numpy as np

from mrd._core.inputs import WeightedSet
from mrd.distances.base import Distance
from mrd.tasks.clustering.encoders import WordEncoder, means
from mrd.text import duplicates
from mrd.text.encoding import Encoded, Encoder

ON_VECTORS = ("kmeans", "spectral", "umap")  # the methods that need no sets

Keys = dict[int, str]  # by position, for the items that have something to cluster


def weights_for(weights: str, distance: Distance | None) -> str:
    """A user's own distance need not take weights."""
    is_plain = distance and not distance._takes_weights
    return "none" if is_plain and weights == "equal" else weights


def of_texts(
    texts: Sequence[str], encoder: Encoder, words: int, method: str
) -> tuple[Encoded, Keys]:
    encoded = encoder.encode(texts, words, sets=method not in ON_VECTORS)
    if isinstance(encoder, WordEncoder):
        return encoded, _keys(encoded.sets)
    # A network's rounding depends on the batch, so only the texts show the copies.
    return encoded, {index: duplicates.text_key(texts[index]) for index in encoded.readable()}


def of_points(sets: Sequence[np.ndarray], weights: str) -> tuple[Encoded, Keys]:
    width = next((points.shape[1] for points in sets if len(points)), 1)  # an empty set has any
    sets = [points if len(points) else np.empty((0, width)) for points in sets]
    even = [WeightedSet(x, np.ones(len(x)) / (1 if weights == "none" else len(x))) for x in sets]
    return Encoded(means(even), even, []), _keys(even)


def _keys(sets: Sequence[WeightedSet]) -> Keys:
    return {k: duplicates.set_key(one) for k, one in enumerate(sets) if np.size(one.points)}
