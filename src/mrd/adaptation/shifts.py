"""Two ways in which a target may differ from the source, each acted on only if the rows confirm it.

Either the classes are as they were, and only their shares have changed. Or the classes are clusters
that have moved. For any other change, labels would be needed to tell what helps.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from scipy.stats import chi2, entropy, norm
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import StandardScaler

from mrd.adaptation import self_training
from mrd.adaptation.linear import LinearModel, Model, Projection, Standardised, class_means, one_hot

FEWEST_ROWS = 20
# The shares count as changed at the first level, and the classes as changed at the second. Each
# level errs towards leaving the classifier alone.
SHARES_LEVEL, CLASSES_LEVEL = 0.001, 0.05
EM_STEPS, CELLS = 200, 30
# docs/benchmarks.md says how these were chosen.
MOST_IN_ONE_CLASS = 0.9
LEAST_SAVING, SPARE_EVENNESS = 0.5, 0.15  # in nats for each row
# Knowing a row's label shortens its description (see `Code`). Cutting one Gaussian in half saves
# 0.73 of the labels' entropy, so classes count as clusters only if they save more.
LEAST_RETURN = 0.85


class Verdict(NamedTuple):
    model: Model
    reason: str
    is_adapted: bool = False
    may_be_a_class: bool = False  # whether the rows may all be of a class that the source lacks


def adapt(
    plain: Standardised,
    source: np.ndarray,
    labels: np.ndarray,
    target: np.ndarray,
    seed: int,
    is_bold: bool,
) -> Verdict:
    """`plain` is the source's own classifier. The labels are numbers from 0."""
    if len(target) < FEWEST_ROWS:
        return Verdict(plain, f"Not adapted: {len(target)} rows are too few to tell what helps.")
    logits = plain.logits(target)
    shares, are_others = _shares(logits, labels)
    if not _classes_have_changed(source, labels, target, shares):
        if not are_others:
            return Verdict(plain, "Not adapted: the target is like the source.")
        if shares.max() > MOST_IN_ONE_CLASS:
            return Verdict(plain, "Not adapted: the target may be one class, or all of them moved.")
        # A slight move of classes that overlap can pass for other shares, so the log odds go only
        # half of the way.
        reweighted = plain._replace(biases=plain.biases + np.log(shares / _shares_of(labels)) / 2)
        return Verdict(reweighted, "Adapted to other shares of the classes.", True)

    def left_alone(doubt: str) -> Verdict:
        reason = f"Not adapted: the target differs in more than its classes' shares, but {doubt}."
        return Verdict(plain, reason, may_be_a_class=True)

    projection = Projection.fitted_to(source, labels, target, seed)
    known, points = (projection(rows).astype(np.float32) for rows in (source, target))
    rounding = _rounding(np.vstack([source, target]))[:, None] * projection.matrix
    at_home, abroad = (Code.of(x, logits.shape[1], rounding, seed) for x in (known, points))
    if at_home.saving(labels) < (LEAST_RETURN - 1) * _evenness(labels) and not is_bold:
        return left_alone("the source's classes are no clusters that could be followed")
    before, guessed = logits.argmax(1), self_training.guess(known, labels, points)
    if (saving := abroad.saving(guessed)) < abroad.saving(before) + LEAST_SAVING and not is_bold:
        return left_alone("new labels would fit its clusters hardly better")
    # New labels may spread the rows over more classes only as far as the domain has moved.
    # Otherwise they have split one class with several clusters.
    spacing = class_means(known, labels)[labels].var(0).sum()
    hidden = np.square(self_training.move(known, labels, points, before)).sum() / spacing
    if _evenness(guessed) > _evenness(before) + hidden + SPARE_EVENNESS and not is_bold:
        return left_alone("it has moved too little to hide the classes that new labels would add")
    moved = known + self_training.move(known, labels, points, guessed)
    model = LinearModel.fitted_to(projection, np.r_[moved, points], np.r_[labels, guessed])
    return Verdict(model, "Adapted to clusters that have moved.", True, saving <= 0)


class Code(NamedTuple):
    """Describes rows, on their main axes, by a Gaussian for each label, with one covariance."""

    points: np.ndarray
    noise: np.ndarray  # the covariance of rounding, below which there is nothing to describe

    @classmethod
    def of(cls, points: np.ndarray, classes: int, rounding: np.ndarray, seed: int) -> "Code":
        pca = PCA(max(1, min(2 * classes, points.shape[1], len(points) // 5)), random_state=seed)
        with np.errstate(invalid="ignore"):  # All the rows may be the same.
            points = pca.fit_transform(points.astype(float))
        rounding, least = rounding @ pca.components_.T, 1e-3 * points.var(0).mean() + 1e-12
        return cls(points, rounding.T @ rounding + least * np.eye(points.shape[1]))

    def saving(self, labels: np.ndarray) -> float:
        """The nats that a row's label saves, less what it costs. Cutting a cluster is a loss."""
        return (self._nats(0 * labels) - self._nats(labels)) - _evenness(labels)

    def _nats(self, labels: np.ndarray) -> float:
        present, labels = np.unique(labels, return_inverse=True)
        residuals = self.points - class_means(self.points, labels)[labels]
        covariance = residuals.T @ residuals / max(1, len(labels) - len(present))
        return float(np.linalg.slogdet(covariance + self.noise)[1] / 2)


def _rounding(rows: np.ndarray) -> np.ndarray:
    """Each column's deviation from rounding. Without it, a flag would make perfect clusters."""
    gaps = np.diff(np.sort(rows, 0), axis=0)
    return np.where(gaps > 0, gaps, gaps.max(0)).min(0) / np.sqrt(12)


def _shares(logits: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, bool]:
    """The target's likeliest shares (Saerens et al. 2002), and whether they beat the source's.

    The search starts from the source's shares. One more row in each class keeps all of them alive.
    """
    shares = before = _shares_of(labels)
    likelihoods = softmax(logits, 1) / before
    for _ in range(EM_STEPS):
        counts = shares * (likelihoods.T @ (1 / (likelihoods @ shares))) + 1
        shares = counts / counts.sum()
    # The source's shares are a sample's too.
    gain = 2 * np.log(likelihoods @ shares).sum() / (1 + len(logits) / len(labels))
    return shares, bool(chi2.sf(gain, len(shares) - 1) < SHARES_LEVEL)


def _classes_have_changed(
    source: np.ndarray, labels: np.ndarray, target: np.ndarray, shares: np.ndarray
) -> bool:
    """Whether the target is unlike the source's classes in those shares.

    Each column's mean and spread are compared, and how many rows lie around each of some landmarks.
    """
    weights, rows = (shares / np.bincount(labels))[labels], np.vstack([source, target], dtype=float)
    rows = StandardScaler().fit_transform(rows)
    cells = pairwise_distances_argmin(rows, rows[np.linspace(0, len(rows) - 1, CELLS).astype(int)])
    rows = np.c_[rows, abs(rows - rows[len(source) :].mean(0)), one_hot(cells, CELLS)]
    source, target = rows[: len(source)], rows[len(source) :]
    mean = weights @ source
    variance = np.maximum(weights @ np.square(source - mean), target.var(0))
    # This ignores the noise in the weights, which errs towards finding that classes have changed.
    errors = np.sqrt(variance * (1 / len(source) + 1 / len(target))) + 1e-9
    return bool((abs(target.mean(0) - mean) > norm.isf(CLASSES_LEVEL / len(mean)) * errors).any())


def _evenness(labels: np.ndarray) -> float:
    return float(entropy(np.bincount(labels)))


def _shares_of(labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels) / len(labels)
