"""`AdaptedClassifier`."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from mrd._core.inputs import off_torch
from mrd._core.options import RandomState, check_fields
from mrd.adaptation import shifts
from mrd.adaptation.linear import Standardised

UNLABELLED, SOURCE = -1, 0
MOST_TARGET_ROWS = 10_000  # The search for neighbours takes quadratic time.
# A row whose domain is not given is this many times as likely a target's as the source's.
TARGET_ODDS = 100
_NO_TARGET = "Not adapted: no row is a target's."


@dataclass(eq=False, repr=False)
class AdaptedClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression, adapted to each target domain whose unlabelled rows show how.

    It adapts to classes that have other shares, and to classes that are clusters and have moved.
    Where the rows confirm neither, it is scikit-learn's logistic regression on standardised
    features. It uses no distance between sets.

    Args:
        bold: follow the target's clusters without that evidence. It gains more where overlapping
            classes have surely moved, and can lose much elsewhere.
        random_state: seeds principal components, and the choice of 10,000 rows from a larger
            target.

    Attributes:
        classes_: the source's labels, in the order of `predict_proba`'s columns.
        adapted_: whether any target's rows had a part in the classifier.
        reason_: how it adapted or why it did not, in a line for each target.
        agreement_: the share of the targets' rows that keep their unadapted class; NaN if there is
            no target.

    >>> X, y = [[0.0], [1.0], [8.0], [9.0], [2.0], [7.0]], [0, 0, 1, 1, -1, -1]
    >>> AdaptedClassifier().fit(X, y, sample_domain=[1, 1, 1, 1, -1, -1]).predict(X[4:]).tolist()
    [0, 1]
    """

    # With these, skada's pipelines and scikit-learn's searches pass the domains on.
    __metadata_request__fit: ClassVar = {"sample_domain": True}
    __metadata_request__predict: ClassVar = {"sample_domain": True, "allow_source": True}
    __metadata_request__predict_proba = __metadata_request__predict
    __metadata_request__score = __metadata_request__predict | {"sample_weight": True}

    _: KW_ONLY
    bold: bool = False
    random_state: RandomState = None

    def fit(self, X: Any, y: Any, sample_domain: Any = None) -> Self:
        """Fits to the rows of all domains, in the convention of skada.

        Args:
            X: features, of shape (rows, features).
            y: each row's label. Those of a target are never read, and are −1 by convention.
            sample_domain: an integer for each row, negative in a target. Sources are pooled, and
                each target is adapted to. None takes the rows labelled −1, None or NaN as one
                target, so a class that is called −1 needs this argument.
        """
        check_fields(self)
        X = validate_data(self, off_torch(X), dtype=(np.float64, np.float32))
        domains, known = _split(len(X), y, sample_domain)
        self.classes_, labels = np.unique(known, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(
                f"y has {len(self.classes_)} class in the source, and needs two or more. The "
                "source is the rows whose sample_domain is not negative or, without that, whose "
                "label is not -1"
            )
        random, source = check_random_state(self.random_state), X[domains == SOURCE]
        seed, plain, verdicts = random.randint(2**31), Standardised.fitted_to(source, labels), {}
        is_kept = []
        for domain in np.unique(domains[domains < 0]).tolist():
            members = random.permutation(np.flatnonzero(domains == domain))[:MOST_TARGET_ROWS]
            target = X[np.sort(members)]
            verdicts[domain] = verdict = shifts.adapt(
                plain, source, labels, target, seed, self.bold
            )
            is_kept.extend(verdict.model.logits(target).argmax(1) == plain.logits(target).argmax(1))
        self.models_ = {domain: outcome.model for domain, outcome in verdicts.items()} | {
            SOURCE: plain
        }
        self.adapted_ = any(verdict.is_adapted for verdict in verdicts.values())
        self.agreement_ = float(np.mean(is_kept)) if is_kept else np.nan
        lines = [
            f"Target {k}. " * (len(verdicts) > 1) + outcome.reason
            for k, outcome in verdicts.items()
        ]
        self.reason_ = "\n".join(lines) or _NO_TARGET
        self._router = _router(X, domains) if self.adapted_ else None
        if sample_domain is None:
            _warn_of_another_reading(verdicts, y)
        return self

    def predict_proba(
        self, X: Any, sample_domain: Any = None, allow_source: bool = True
    ) -> np.ndarray:
        """Each row's probabilities, which are not calibrated, and depend on that row alone.

        Args:
            X: features, of shape (rows, features).
            sample_domain: a row of the source, or of a fitted target, gets that domain's
                classifier. Any other gets those of the domains that it resembles.
            allow_source: skada's scorers pass it. The source's rows are always allowed.
        """
        check_is_fitted(self, "models_")
        X = validate_data(self, off_torch(X), reset=False)
        if self._router is None:
            return softmax(self.models_[SOURCE].logits(X), 1)
        say = softmax(self._router.logits(X), 1)
        if sample_domain is not None:
            is_own = _domains(len(X), sample_domain).clip(max=SOURCE)[:, None] == [*self.models_]
            say = np.where(is_own.any(1, keepdims=True), is_own, say)
        chances = [softmax(model.logits(X), 1) for model in self.models_.values()]
        return np.einsum("rd,drc->rc", say, chances)

    def predict(self, X: Any, sample_domain: Any = None, allow_source: bool = True) -> np.ndarray:
        """Each row's likeliest class."""
        numbers = self.predict_proba(X, sample_domain).argmax(1)
        return self.classes_[numbers]

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """The accuracy on those of the rows that have a label."""
        predicted, (labels, is_gap, is_mark) = self.predict(X, sample_domain), _labels(y)
        check_consistent_length(predicted, labels, sample_weight)
        if not (kept := ~(is_gap | (is_mark & ~_labels(self.classes_)[2].any()))).any():
            raise ValueError("y has no label to score: all are -1 or missing")
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept]
        return float(accuracy_score(labels[kept].tolist(), predicted[kept], sample_weight=weights))


def _router(rows: np.ndarray, domains: np.ndarray) -> Standardised:
    """Tells the domains apart, for rows that come without theirs."""
    router, (names, sizes) = (
        Standardised.fitted_to(rows, domains),
        np.unique(domains, return_counts=True),
    )
    odds = np.where(names < 0, TARGET_ODDS, 1) / sizes
    return router._replace(biases=router.biases + np.log(odds))


def _warn_of_another_reading(verdicts: dict[int, shifts.Verdict], y: Any) -> None:
    """Without `sample_domain`, a target can be lost on the way, or a class be taken for one."""
    if not verdicts:
        text = f"{_NO_TARGET} skada's pipelines drop the rows labelled -1 if they get no"
    elif verdicts[UNLABELLED].may_be_a_class and _labels(y)[2].any():
        text = f"{verdicts[UNLABELLED].reason} If -1 is a class, and marks no target, pass"
    else:
        return
    warnings.warn(f"{text} sample_domain.", stacklevel=3)


def _labels(y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The labels, which of them are missing, and which are −1."""
    labels = column_or_1d(off_torch(y), warn=True)
    # Among names in a list, NumPy turns the number and NaN into text.
    text = labels.astype(str)
    marks = ["-1", "-1.0"]
    if labels.dtype.kind == "u":
        marks = [str(np.iinfo(labels.dtype).max)]
    is_gap = np.isin(np.char.strip(text), ["None", "nan", "<NA>", ""])
    return (
        labels,
        is_gap | np.ravel(np.ma.getmask(y) if np.ma.isMA(y) else False),
        np.isin(text, marks),
    )


def _domains(rows: int, sample_domain: Any) -> np.ndarray:
    domains = np.asarray(off_torch(sample_domain))
    if domains.shape not in ((), (rows,)) or domains.dtype.kind not in "iuf" or (domains % 1).any():
        raise ValueError(
            f"sample_domain must hold an integer for each of the {rows} rows, negative in a "
            f"target, not {domains.dtype} of shape {domains.shape}"
        )
    return np.broadcast_to(domains, rows).astype(int)


def _split(rows: int, y: Any, sample_domain: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each row's domain, with the sources as one, and the source's labels."""
    labels, is_gap, is_mark = _labels(y)
    if len(labels) != rows:
        raise ValueError(f"y has {len(labels)} labels, and X has {rows} rows")
    if sample_domain is None:
        domains = np.where(is_gap | is_mark, UNLABELLED, SOURCE)
    else:
        domains = _domains(rows, sample_domain)
        for domain in np.unique(domains[domains >= 0]):
            if is_gap[domains == domain].any() or is_mark[domains == domain].all():
                raise ValueError(
                    f"rows of sample_domain={domain} have no label. Only a target's may lack one, "
                    "and a target's sample_domain is negative"
                )
    known = labels[domains >= 0]
    known = np.array(known.tolist()) if known.dtype == object else known
    check_classification_targets(known)
    return domains.clip(max=SOURCE), known
