"""What a clustering run leaves for people to read."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import hstack, issparse
from sklearn.decomposition import PCA

from mrd import plots
from mrd.readers.corpus import Corpus, PointSets
from mrd.store import files
from mrd.text import typical
from mrd.text.encoding import Bag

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


def write_sets(folder: Path, given: PointSets, clusters: Clusters) -> list[str]:
    """Writes a row for each set, and returns a line about each cluster."""
    names = given.names or range(len(given.sets))
    rows = [
        {"set": name, "points": len(points), "label": label, "cluster": clusters.get(index)}
        for index, (name, points, label) in enumerate(
            zip(names, given.sets, given.labels, strict=True)
        )
    ]
    files.write_rows(folder / "sets.csv", rows)
    return [f"Cluster {k}, {size} sets" for k, size in sorted(Counter(clusters.values()).items())]


def write_words(
    folder: Path, texts: Sequence[str], bags: Sequence[Bag], clusters: Clusters
) -> list[str]:
    """Returns a line about each cluster."""
    kept = [texts[index] for index in clusters], [bags[index] for index in clusters]
    return write_summary(folder, clusters, typical.words_by_cluster(*kept, [*clusters.values()]))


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
