"""Guessing the target's labels in rounds, each of which learns from the surest guesses of the last.

Selecting a rising share of each class, and clustering the target from the source's class means,
follow Wang and Breckon 2020.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_array, eye_array
from scipy.special import softmax
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

from mrd.adaptation.linear import class_means, directions, one_hot, regression

# docs/benchmarks.md says how these were chosen.
SHRINKAGE = 0.7  # of the covariance within classes, as a share of its mean variance
K_MEANS_STEPS = 3
TEMPERATURE = 0.1  # of cosines
# The weight of the source's classifier in each round. It falls as the guesses improve.
UNADAPTED_WEIGHTS = 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2
NEIGHBOURS = 6


def move(
    source: np.ndarray, labels: np.ndarray, target: np.ndarray, guessed: np.ndarray
) -> np.ndarray:
    """The part of the target's mean that the guessed classes' shares do not explain."""
    return target.mean(0) - class_means(source, labels)[guessed].mean(0)


def guess(source: np.ndarray, labels: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The target's class numbers. The points are projected features.

    It starts as if all of the means' difference were a move of the domain.
    """
    known, shift = directions(source), target.mean(0) - class_means(source, labels).mean(0)
    unadapted = regression().fit(known, labels).predict_proba(directions(target - shift))
    anchor = np.log(unadapted + 1e-6)
    known_means = class_means(known, labels)
    guesses, trusted = unadapted.argmax(1), np.zeros(len(target), dtype=bool)
    for number, weight in enumerate(UNADAPTED_WEIGHTS, 1):
        moved = directions(target - shift)
        matrix = _discriminant(np.r_[known, moved[trusted]], np.r_[labels, guesses[trusted]])
        prototypes = known_means @ matrix
        points = normalize(moved @ matrix - prototypes.mean(0))
        prototypes = normalize(prototypes - prototypes.mean(0))
        cosines = (points @ prototypes.T + _cosines_to_clusters(points, prototypes)) / 2
        walk = _mutual_neighbours(points)
        chances = walk @ (walk @ softmax(cosines / TEMPERATURE + weight * anchor, 1))
        guesses = chances.argmax(1)
        # The trusted share rises so that the last round learns from every guess.
        trusted = _surest(chances, number / (len(UNADAPTED_WEIGHTS) - 1))
        shift = move(source, labels, target, guesses)
    return guesses


def _discriminant(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A map that whitens the scatter within classes, and doubles the span of their means."""
    means = class_means(points, labels)
    residuals = points - means[labels]
    scatter, identity = residuals.T @ residuals, np.eye(points.shape[1], dtype=points.dtype)
    ridge = SHRINKAGE * scatter.diagonal().mean() + 1e-6
    whiten = solve_triangular(cholesky(scatter + ridge * identity), identity)
    span = np.linalg.svd((means - means.mean(0)) @ whiten, full_matrices=False)[2][: len(means) - 1]
    return whiten + whiten @ span.T @ span


def _cosines_to_clusters(points: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """K-means from the prototypes, each of which stays in its cluster as one more point.

    A point is compared with its cluster as that would be without it. Otherwise a class that the
    target lacks would keep whichever point it first took.
    """
    cosines = points @ prototypes.T
    for _ in range(K_MEANS_STEPS):
        members = one_hot(cosines.argmax(1), len(prototypes))
        sums = members.T @ points + prototypes
        products = points @ sums.T
        squares = np.square(sums).sum(1) + members * (1 - 2 * products)
        cosines = (products - members) / np.sqrt(squares.clip(min=1e-9))
    return cosines


def _mutual_neighbours(points: np.ndarray) -> csr_array:
    """A step of a random walk. Edges are mutual, or a large class would flood a small one."""
    near = csr_array(kneighbors_graph(points, min(NEIGHBOURS, len(points) - 1)))
    edges = near.multiply(near.T).tocoo()
    edges.data = (points[edges.row] * points[edges.col]).sum(1).clip(min=0)
    return normalize((edges + eye_array(len(points))).tocsr(), "l1")


def _surest(chances: np.ndarray, share: float) -> np.ndarray:
    """A mask of that share of each guessed class."""
    guesses, chosen = chances.argmax(1), np.zeros(len(chances), dtype=bool)
    for guessed in np.unique(guesses):
        members = np.flatnonzero(guesses == guessed)
        ranked = members[np.argsort(-chances[members, guessed], kind="stable")]
        chosen[ranked[: int(share * len(members))]] = True
    return chosen
