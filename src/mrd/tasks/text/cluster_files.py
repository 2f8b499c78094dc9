"""What a clustering run leaves for people to read."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from mrd import plots
from mrd.datasets.corpus import Corpus, PointSets
from mrd.store import files
from mrd.tasks.text.documents import Bag, typical_words

log = logging.getLogger(__name__)

# Each maps an item's position to its cluster, and lacks the items that have none.
Clusters = Mapping[int, int]


def write_assignments(folder: Path, items: Corpus | PointSets, clusters: Clusters) -> None:
    rows = items.rows or [{"document": k, "label": label} for k, label in enumerate(items.labels)]
    owners = items.owners if isinstance(items, PointSets) else range(len(rows))
    names = dict.fromkeys(name for row in rows for name in row)
    spare = "input cluster"  # for the input's own column of that name
    while spare in names:
        spare += "_"
    files.write_rows(
        folder / "clusters.csv",
        [
            {spare if name == "cluster" else name: row.get(name) for name in names}
            | {"cluster": clusters.get(owner)}
            for row, owner in zip(rows, owners, strict=True)
        ],
    )


def write_words(folder: Path, bags: Sequence[Bag], clusters: Clusters) -> list[str]:
    """Returns a line about each cluster."""
    members = defaultdict(list)
    for index, cluster in clusters.items():
        members[cluster].append(bags[index])
    everywhere = Counter(word for bag in bags for word in bag)
    rows = [
        {
            "cluster": cluster,
            "documents": len(inside),
            "words": " ".join(typical_words(inside, everywhere, len(clusters))),
        }
        for cluster, inside in sorted(members.items())
    ]
    files.write_rows(folder / "words.csv", rows)
    return ["Cluster {cluster}, {documents} documents: {words}".format(**row) for row in rows]


def draw_embedding(folder: Path, vectors: np.ndarray, clusters: np.ndarray) -> Path:
    padded = np.pad(vectors, ((0, 0), (0, 1)))  # PCA needs two columns
    with np.errstate(invalid="ignore"):
        plane = PCA(2, random_state=0).fit_transform(padded)
    plots.save(plots.embedding(plane, clusters), path := folder / "embedding.png")
    return path
