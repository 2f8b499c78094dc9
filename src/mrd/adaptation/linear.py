"""The source's own classifier; the space in which domains are compared, and a classifier in it."""

from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize

# docs/benchmarks.md says how these were chosen.
MOST_DIMENSIONS = 768
INVERSE_PENALTY = 10
# A feature is divided by at least its range over this, so that a sparse one is not blown up.
UNITS_IN_RANGE = 8


class Standardised(NamedTuple):
    """scikit-learn's logistic regression on standardised features, with its defaults."""

    origin: np.ndarray
    weights: np.ndarray  # (classes, features), in the features' own units
    biases: np.ndarray

    @classmethod
    def fitted_to(cls, rows: np.ndarray, labels: np.ndarray) -> "Standardised":
        scaler = StandardScaler().fit(rows)
        fitted = LogisticRegression(max_iter=1000).fit(scaler.transform(rows), labels)
        weights, biases = _for_each_class(fitted)
        return cls(scaler.mean_, weights / scaler.scale_, biases)

    def logits(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.origin) @ self.weights.T + self.biases


class Projection(NamedTuple):
    """Features in their own units, on their leading principal components."""

    origin: np.ndarray  # the mean of the source's class means
    matrix: np.ndarray  # scaled so that the source's rows have a mean square length of 1

    @classmethod
    def fitted_to(
        cls, source: np.ndarray, labels: np.ndarray, target: np.ndarray, seed: int
    ) -> "Projection":
        rows = np.vstack([source, target], dtype=float)
        rows -= (origin := class_means(source.astype(float), labels).mean(0))
        units = np.maximum(rows.std(0), np.ptp(rows, axis=0) / UNITS_IN_RANGE)
        units[units == 0] = np.inf
        rows /= units
        axes = np.eye(min(rows.shape[1], MOST_DIMENSIONS))
        if rows.shape[1] > MOST_DIMENSIONS:
            pca = PCA(min(len(rows), MOST_DIMENSIONS), iterated_power=2, random_state=seed)
            axes = pca.fit(rows.astype(np.float32)).components_.T
        length = np.sqrt(np.square(rows[: len(source)] @ axes).sum(1).mean()) or 1.0
        return cls(origin, axes / units[:, None] / length)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.origin) @ self.matrix


class LinearModel(NamedTuple):
    """Logistic regression on the projected features' directions."""

    projection: Projection
    weights: np.ndarray  # (classes, dimensions + 1)
    biases: np.ndarray

    @classmethod
    def fitted_to(
        cls, projection: Projection, points: np.ndarray, labels: np.ndarray
    ) -> "LinearModel":
        """The points have been projected."""
        return cls(projection, *_for_each_class(regression().fit(directions(points), labels)))

    def logits(self, rows: np.ndarray) -> np.ndarray:
        return directions(self.projection(rows)) @ self.weights.T + self.biases


Model = Standardised | LinearModel


def _for_each_class(fitted: LogisticRegression) -> tuple[np.ndarray, np.ndarray]:
    weights, biases = fitted.coef_, fitted.intercept_
    if len(weights) == 1:  # For two classes, scikit-learn gives the second one's row alone.
        return np.vstack([0 * weights, weights]), np.r_[0, biases]
    return weights, biases


def regression() -> LogisticRegression:
    return LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)


def directions(points: np.ndarray) -> np.ndarray:
    """Rows of length 1.

    With few dimensions a row's length says much, so a constant coordinate keeps it recoverable.
    """
    constant = np.full((len(points), 1), np.sqrt(2 / points.shape[1]), points.dtype)
    return normalize(np.hstack([points, constant]))


def class_means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The labels are numbers from 0, and each of them occurs."""
    members = one_hot(labels, labels.max() + 1)
    return members.T @ points / members.sum(0)[:, None]


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    return np.eye(classes, dtype=np.float32)[labels]
