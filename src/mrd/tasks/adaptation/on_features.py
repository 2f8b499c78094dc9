"""The methods that fit a classifier to frozen features, and train no network."""

import logging
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mrd._core.errors import as_user_error, needs_package
from mrd.adaptation import linear
from mrd.adaptation.classifier import UNLABELLED, AdaptedClassifier
from mrd.adaptation.linear import Model, Projection, Standardised

log = logging.getLogger(__name__)

Method = Literal["self_training", "linear", "subspace", "transport"]

# The settings of skada's methods. docs/benchmarks.md says how these were chosen.
SUBSPACE_DIMENSIONS_A_CLASS = 3
TRANSPORT_ENTROPY = 0.1


class Fitted(NamedTuple):
    logits: Tensor  # of the target's images
    model: Model | None  # skada's methods have no form that can be stored without a pickle.
    metrics: dict[str, float]


def fit(
    method: Method, source: np.ndarray, labels: np.ndarray, target: np.ndarray, seed: int
) -> Fitted:
    rows, masked = np.vstack([source, target]), np.r_[labels, [UNLABELLED] * len(target)]
    domains = np.where(masked == UNLABELLED, -1, 1)
    with as_user_error("These features cannot be classified"):
        if method in ("subspace", "transport"):
            projection = Projection.fitted_to(source, labels, target, seed % 2**32)
            points = linear.directions(projection(rows))
            return Fitted(_by_skada(method, points, masked, domains, seed), None, {})
        if method == "linear":
            model: Model = Standardised.fitted_to(source, labels)
            return Fitted(torch.from_numpy(model.logits(target)), model, {"adapted": 0})
        classifier = AdaptedClassifier(random_state=seed % 2**32).fit(rows, masked, domains)
    log.info(classifier.reason_)
    metrics = {"adapted": int(classifier.adapted_), "agreement": classifier.agreement_}
    model = classifier.models_[-1]
    return Fitted(torch.from_numpy(model.logits(target)), model, metrics)


def _by_skada(
    method: Method, points: np.ndarray, labels: np.ndarray, domains: np.ndarray, seed: int
) -> Tensor:
    """Its adapter, between our own projection and our own logistic regression."""
    skada = needs_package("skada", "skada", f"task.method={method}")
    if method == "subspace":
        wanted = SUBSPACE_DIMENSIONS_A_CLASS * (labels.max() + 1)
        dimensions = int(min(wanted, points.shape[1], (domains > 0).sum(), (domains < 0).sum()))
        adapter = skada.SubspaceAlignmentAdapter(dimensions, random_state=seed % 2**32)
    else:
        adapter = skada.EntropicOTMappingAdapter(reg_e=TRANSPORT_ENTROPY)
    pipeline = skada.make_da_pipeline(adapter, linear.regression())
    pipeline.fit(points, labels, sample_domain=domains)
    return torch.from_numpy(pipeline.predict_proba(points[domains < 0])).log()
