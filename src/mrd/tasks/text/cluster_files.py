"""What a clustering run leaves for people to read."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import hstack, issparse
from sklearn.decomposition import PCA

from mrd import plots
from mrd.readers.corpus import Corpus, PointSets
from mrd.store import files
from mrd.text.encoding import Bag
from mrd.text.words import typical_words

log = logging.getLogger(__name__)

# Each maps an item's position to its cluster, and lacks the items that have none.
Clusters = Mapping[int, int]


def write_assignments(folder: Path, items: Corpus | PointSets, clusters: Clusters) -> None:
    files.write_rows(folder / "clusters.csv", assignments(items, clusters))


def assignments(items: Corpus | PointSets, clusters: Clusters) -> list[dict[str, object]]:
    """The input's rows, each with its cluster."""
    rows = items.rows or [{"document": k, "label": label} for k, label in enumerate(items.labels)]
    owners = items.owners if isinstance(items, PointSets) else range(len(rows))
    names = dict.fromkeys(name for row in rows for name in row)
    spare = "input cluster"  # for the input's own column of that name
    while spare in names:
        spare += "_"
    return [
        {spare if name == "cluster" else name: row.get(name) for name in names}
        | {"cluster": clusters.get(owner)}
        for row, owner in zip(rows, owners, strict=True)
    ]


def write_words(folder: Path, bags: Sequence[Bag], clusters: Clusters) -> list[str]:
    """Returns a line about each cluster."""
    members = defaultdict(list)
    for index, cluster in clusters.items():
        members[cluster].append(bags[index])
    everywhere = Counter(word for bag in bags for word in bag)
    words = {k: typical_words(inside, everywhere, len(clusters)) for k, inside in members.items()}
    return write_summary(folder, clusters, words)


def write_summary(
    folder: Path, clusters: Clusters, words: Mapping[int, Sequence[str]]
) -> list[str]:
    rows = [
        {"cluster": cluster, "documents": size, "words": " ".join(words[cluster])}
        for cluster, size in sorted(Counter(clusters.values()).items())
    ]
    files.write_rows(folder / "words.csv", rows)
    return ["Cluster {cluster}, {documents} documents: {words}".format(**row) for row in rows]


def write_typical(folder: Path, texts: Sequence[str], indices: Sequence[Sequence[int]]) -> None:
    rows = [
        {"cluster": cluster, "document": index, "text": texts[index]}
        for cluster, members in enumerate(indices)
        for index in members
    ]
    files.write_rows(folder / "typical.csv", rows)


def draw_embedding(folder: Path, vectors: np.ndarray, clusters: np.ndarray) -> Path:
    # PCA needs two columns, and for a sparse array three.
    padded = (
        hstack([vectors, vectors * 0]) if issparse(vectors) else np.pad(vectors, ((0, 0), (0, 1)))
    )
    with np.errstate(invalid="ignore"):
        plane = PCA(2, random_state=0).fit_transform(padded)
    title = "The embedding's first two principal components"
    plots.save(plots.embedding(plane, clusters, title), path := folder / "embedding.png")
    return path
