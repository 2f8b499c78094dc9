"""`AdaptedClassifier`."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from mrd._core.inputs import off_torch
from mrd.adaptation import self_training, trust
from mrd.adaptation.linear import LinearModel, Projection
from mrd.adaptation.trust import UNLABELLED

MOST_TARGET_ROWS = 10_000  # The search for neighbours takes quadratic time.


class AdaptedClassifier(ClassifierMixin, BaseEstimator):
    """A linear classifier, adapted to a target domain whose rows have no labels.

    It guesses the target's labels by self-training, twice: once as if the domain had not moved, and
    once as if all of its mean's difference were such a move. Logistic regression is then fitted to
    the source and to the guesses that look safe, which may be none. The target's classes may be
    uneven or missing, and the features may have any units. It uses no distance between sets.

    Args:
        random_state: seeds the principal components of over 768 features, and the choice of 10,000
            rows from a larger target.

    Attributes:
        classes_: the source's labels, in the order of `predict_proba`'s columns.
        adapted_: whether the target's rows had a part in the classifier.
        agreement_: the share of the target's rows on which the two guesses agree; NaN if the
            target is too small to adapt to.

    >>> X, y = [[0.0], [1.0], [8.0], [9.0], [2.0], [7.0]], [0, 0, 1, 1, -1, -1]
    >>> AdaptedClassifier().fit(X, y, sample_domain=[1, 1, 1, 1, -1, -1]).predict(X[4:]).tolist()
    [0, 1]
    """

    def __init__(self, *, random_state: int | np.random.RandomState | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Fits to the rows of both domains, in the convention of skada.

        Args:
            X: features, of shape (rows, features).
            y: each row's label. Those of the target are never read, and are −1 by convention.
            sample_domain: an integer for each row, negative in the target. Several sources are
                pooled, and so are several targets. None takes the rows labelled −1 as the target.
        """
        X = validate_data(self, off_torch(X), dtype=(np.float64, np.float32))
        in_target, known = _split(len(X), off_torch(y), off_torch(sample_domain))
        self.classes_, labels = np.unique(known, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(
                f"y has {len(self.classes_)} class in the source, and needs two or more. The "
                "source is the rows whose sample_domain is not negative or, without that, whose "
                "label is not -1"
            )
        random = check_random_state(self.random_state)
        seed, source, target = random.randint(2**31), X[~in_target], X[in_target]
        if len(target) > MOST_TARGET_ROWS:
            target = target[random.choice(len(target), MOST_TARGET_ROWS, replace=False)]
        projection = Projection.fitted_to(source, labels, target[:0], seed)
        self.model_ = LinearModel.fitted_to(projection, source, labels)
        self.adapted_, self.agreement_ = False, np.nan
        if len(target) and trust.is_large_enough(self.model_.logits(target).argmax(1)):
            self._adapt(source, labels, target, seed)
        return self

    def predict_proba(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """Each row's probabilities, which are not calibrated, and depend on that row alone.

        One classifier serves both domains, so `sample_domain` is accepted and not needed.
        """
        check_is_fitted(self, "model_")
        return self.model_.probabilities(validate_data(self, off_torch(X), reset=False))

    def predict(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """Each row's likeliest class."""
        numbers = self.predict_proba(X).argmax(1)
        return self.classes_[numbers]

    def score(self, X: Any, y: Any, sample_weight: Any = None, sample_domain: Any = None) -> float:
        """The accuracy on these rows, which all need their true labels."""
        return float(super().score(X, off_torch(y), sample_weight))

    def _adapt(self, source: np.ndarray, labels: np.ndarray, target: np.ndarray, seed: int) -> None:
        projection = Projection.fitted_to(source, labels, target, seed)
        known, points = (projection(rows).astype(np.float32) for rows in (source, target))
        unadapted = self.model_.probabilities(target)
        # A mean moves with the domain and with the classes' shares, and nothing says which it was.
        unmoved, moved = (
            self_training.guess(
                known,
                labels,
                points,
                self.model_.probabilities(target - shift).astype(np.float32),
                (shift @ projection.matrix).astype(np.float32),
            )
            for shift in (np.zeros(target.shape[1]), target.mean(0) - projection.origin)
        )
        self.agreement_ = float(np.mean(unmoved == moved))
        if not trust.has_moved(known, labels, points, unadapted.argmax(1), unmoved):
            return
        guesses = trust.labels(unadapted, unmoved, moved)
        trusted = guesses != UNLABELLED
        self.adapted_ = bool(trusted.any())
        if self.adapted_:
            rows, guesses = np.vstack([source, target[trusted]]), np.r_[labels, guesses[trusted]]
            self.model_ = LinearModel.fitted_to(projection, rows, guesses)


def _split(rows: int, y: Any, sample_domain: Any) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are the target's, and the labels of the others."""
    labels = column_or_1d(y, warn=True)
    if len(labels) != rows:
        raise ValueError(f"y has {len(labels)} labels, and X has {rows} rows")
    if sample_domain is None:
        # Among names in a list, NumPy turns the number into text.
        in_target = np.isin(labels.astype(str), [f"{UNLABELLED}", f"{UNLABELLED:.1f}"])
    else:
        domains = np.asarray(sample_domain)
        if domains.shape != (rows,) or domains.dtype.kind not in "if" or np.isnan(domains).any():
            raise ValueError(
                f"sample_domain must hold an integer for each of the {rows} rows, negative in the "
                f"target, not {domains.dtype} of shape {domains.shape}"
            )
        in_target = domains < 0
    known = labels[~in_target]
    known = np.array(known.tolist()) if known.dtype == object else known
    check_classification_targets(known)
    return in_target, known
