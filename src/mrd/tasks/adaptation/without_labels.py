"""What adaptation can learn of an unlabelled target: pseudo-labels, and which network to trust."""

from typing import NamedTuple

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.neighbors import NearestNeighbors
from torch import Tensor, nn

FEATURE_LENGTH = 16
NEIGHBOURS = 5
TEMPERATURE = 0.5


def standardised(features: Tensor) -> Tensor:
    """One domain's features, centred, evened out and of one length."""
    deviation = features.std(0)
    # Adding the mean deviation keeps channels that hardly fire from being blown up.
    evened = (features - features.mean(0)) / (deviation + deviation.mean()).clamp_min(1e-12)
    return FEATURE_LENGTH * nn.functional.normalize(evened)


class Structure(NamedTuple):
    """Of the target's pretrained features, which no training run changes."""

    neighbours: Tensor  # (images, 1 + NEIGHBOURS) row numbers, each image included
    clusters: np.ndarray


def structure(features: Tensor, classes: int, seed: int) -> Structure:
    points = features.numpy()
    search = NearestNeighbors(n_neighbors=min(1 + NEIGHBOURS, len(points))).fit(points)
    kmeans = KMeans(min(classes, len(points)), n_init=3, random_state=seed % 2**32)
    return Structure(torch.from_numpy(search.kneighbors(points)[1]), kmeans.fit_predict(points))


def pseudo_labels(logits: Tensor, neighbours: Tensor, balancing_rounds: int) -> Tensor:
    """Class probabilities, averaged over neighbours, moved towards equal classes and sharpened."""
    shares = (logits / TEMPERATURE).softmax(1)[neighbours].mean(1) + 1e-12
    for _ in range(balancing_rounds):
        shares = shares / shares.sum(0)
        shares = shares / shares.sum(1, keepdim=True)
    return nn.functional.normalize(shares.square(), p=1)


def agreement(predicted: Tensor, clusters: np.ndarray) -> float:
    """The rule that chooses a weight. Unlike confidence, it ignores how large the features are."""
    return float(adjusted_mutual_info_score(clusters, predicted.numpy()))


def effective_rank(features: Tensor) -> float:
    """How many directions share the variance: the exponential of their shares' entropy."""
    variances = torch.linalg.eigvalsh(
        features.double().T.cov().reshape(features.shape[1], -1)
    ).clamp_min(0)
    return float(torch.special.entr(variances / variances.sum()).sum().exp().nan_to_num(0))
