"""From distances to a spectral embedding: lines 8 to 13 of Algorithm 3, on a sparse graph."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.cluster import AgglomerativeClustering
from sklearn.preprocessing import normalize

from mrd.pairs.neighbours import Neighbours

Edges = Literal["either", "average"]
Embedding = Literal["eigenvectors", "diffusion"]

LOCAL_NEIGHBOUR = 7  # as in Zelnik-Manor and Perona 2004
MOST_FOR_DENSE_SOLVER = 300
FADE = 0.6
MOST_GUESSED_CLUSTERS = 20
DELEGATES = 5  # This many sets stand for a piece of the graph, when pieces are compared.


class DirectedEdges(NamedTuple):
    """The edges from each set, their tail, to each of its near sets, their head."""

    tails: np.ndarray
    heads: np.ndarray
    lengths: np.ndarray
    local_scales: np.ndarray  # (N,): how far each set's near neighbours are
    mean_distance: float


def symmetrised(distances: np.ndarray) -> np.ndarray:
    """The mean of the matrix and its transpose, with a zero diagonal."""
    distances = np.add(distances, distances.T, dtype=float)
    distances /= 2
    np.fill_diagonal(distances, 0)
    return distances


def near_edges(distances: np.ndarray | Neighbours, tau: int | None) -> DirectedEdges:
    if isinstance(distances, Neighbours):
        return edges_to_neighbours(distances, tau)
    return edges_in_matrix(distances, tau)


def edges_in_matrix(distances: np.ndarray, tau: int | None) -> DirectedEdges:
    """Each set's edges to its τ nearest. Ties are all kept, so the sets' order does not matter."""
    tau = min(tau or len(distances), len(distances) - 1)
    ranks = [min(tau, LOCAL_NEIGHBOUR), tau]
    scales, reach = np.array([np.partition(row, ranks)[ranks] for row in distances]).T
    near = distances <= reach[:, None]
    np.fill_diagonal(near, False)
    tails, heads = near.nonzero()
    return DirectedEdges(tails, heads, distances[near], scales, float(distances.mean()))


def edges_to_neighbours(neighbours: Neighbours, tau: int | None) -> DirectedEdges:
    heads, lengths = neighbours.indices[:, :tau], neighbours.distances[:, :tau].clip(min=0)
    tails = np.repeat(np.arange(len(heads)), heads.shape[1])
    scales = lengths[:, :LOCAL_NEIGHBOUR][:, -1]
    return DirectedEdges(tails, heads.ravel(), lengths.ravel(), scales, neighbours.mean_distance)


def affinity(near: DirectedEdges, gamma: float | str | None, edges: str) -> csr_array:
    """The symmetric matrix of exp(−γD²) along those edges."""
    tails, heads, lengths, scales, mean = near
    unit = mean if mean > 0 else 1.0
    if gamma is None:
        exponent = 0.5 * (lengths / unit) ** 2
    elif isinstance(gamma, str):
        scales = scales.clip(min=1e-6 * unit)
        exponent = lengths**2 / (scales[tails] * scales[heads])
    else:
        exponent = gamma * lengths**2
    # The cap keeps an outlier's edges above 0, since the Laplacian divides by its degree.
    weights = np.exp(-np.minimum(exponent, 300))
    directed = csr_array((weights, (tails, heads)), shape=(len(scales), len(scales)))
    return directed.maximum(directed.T) if edges == "either" else (directed + directed.T) / 2


def piece_sizes(weights: csr_array) -> np.ndarray:
    """The sizes of the graph's connected components, the largest first."""
    return np.sort(np.bincount(connected_components(weights, directed=False)[1]))[::-1]


def join_pieces(
    weights: csr_array, clusters: int, among: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Each set's cluster, where the graph has more pieces than that: the nearest pieces are joined.

    No edge says which those are, so `among` gives the distances among the sets at some positions.
    """
    count, pieces = connected_components(weights, directed=False)
    members = (np.flatnonzero(pieces == piece) for piece in range(count))
    delegates = np.concatenate([piece[:: -(-len(piece) // DELEGATES)] for piece in members])
    shares = normalize(np.eye(count)[pieces[delegates]], "l1", axis=0)
    linkage = AgglomerativeClustering(clusters, metric="precomputed", linkage="average")
    return linkage.fit_predict(shares.T @ symmetrised(among(delegates)) @ shares)[pieces]


def guess_clusters(weights: csr_array) -> int:
    """The number, from 2 up, after which the Laplacian's eigenvalues rise most."""
    most = min(MOST_GUESSED_CLUSTERS + 1, max(2, weights.shape[0] // 2))
    gaps = np.diff(spectrum(weights, most)[0])[1:]
    return 2 + int(gaps.argmax() if len(gaps) else 0)


def embed(weights: csr_array, clusters: int, kind: str) -> np.ndarray:
    """A row of unit length for each set, on which k-means finds the clusters."""
    if kind == "eigenvectors":
        return normalize(spectrum(weights, clusters)[1])
    return diffuse(*spectrum(weights, min(3 * clusters, weights.shape[0])), clusters)


def diffuse(values: np.ndarray, vectors: np.ndarray, clusters: int) -> np.ndarray:
    """The diffusion embedding of a `spectrum`, as rows of unit length.

    Where eigenvalues k and k + 1 are close, chance decides which vector a cut after k keeps. A
    diffusion map fades them out instead: it runs the random walk until vector k has shrunk to FADE.
    After a clear gap nothing is left of the later ones.
    """
    rates = -np.log((1 - values).clip(1e-9, 1))
    if values[clusters - 1] > 0.99:
        return normalize(vectors[:, :clusters])
    return normalize(vectors * FADE ** (rates / max(rates[clusters - 1], 1e-9)))


def spectrum(weights: csr_array, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """The normalised Laplacian's lowest eigenvalues, rising, and their eigenvectors."""
    count, degrees = weights.shape[0], weights.sum(1)
    scale = diags_array(degrees**-0.5)
    walk = scale @ weights @ scale
    if count <= max(MOST_FOR_DENSE_SOLVER, 2 * dimensions) or walk.nnz > count**2 / 4:
        values, vectors = eigh(walk.toarray(), subset_by_index=(count - dimensions, count - 1))
        return 1 - values[::-1], vectors[:, ::-1]

    # Lanczos misses copies of a repeated eigenvalue. Each piece of the graph adds a copy of the
    # first, with a known vector, so those are set aside.
    _, piece = connected_components(walk > 1e-12, directed=False)
    heights = np.sqrt(degrees / np.bincount(piece, degrees)[piece])
    known = csr_array((heights, (np.arange(count), piece)))
    sizes = np.bincount(piece)
    # A lone outlier has no edge to itself, and so no such vector.
    known = known[:, np.argsort(-sizes, kind="stable")[: min(dimensions, (sizes > 1).sum())]]
    values, vectors = np.zeros(known.shape[1]), known.toarray()
    if wanted := dimensions - len(values):
        rest = LinearOperator(walk.shape, lambda v: walk @ v - 3 * (known @ (known.T @ v)))
        start = np.random.default_rng(0).normal(size=count)
        further, more = eigsh(rest, wanted, which="LA", v0=start, ncv=min(count, 4 * wanted + 30))
        values, vectors = np.r_[values, 1 - further[::-1]], np.c_[vectors, more[:, ::-1]]
    return values, vectors
