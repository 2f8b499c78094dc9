"""What adaptation can learn of an unlabelled target: pseudo-labels, and which network to trust."""

import warnings
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from sklearn.neighbors import NearestNeighbors
from torch import Tensor, nn

FEATURE_LENGTH = 16
NEIGHBOURS = 5
TEMPERATURE = 0.5
KMEANS_ROUNDS = 30


class Standardiser(nn.Module):
    """Centres features, evens them out and gives them one length, by one domain's statistics."""

    mean: Tensor
    scale: Tensor

    def __init__(self, mean: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("scale", scale)

    @classmethod
    def fitted_to(cls, features: Tensor) -> Self:
        deviation = features.std(0)
        # Adding the mean deviation keeps channels that hardly fire from being blown up.
        return cls(features.mean(0), (deviation + deviation.mean()).clamp_min(1e-12))

    def forward(self, features: Tensor) -> Tensor:
        return FEATURE_LENGTH * nn.functional.normalize((features - self.mean) / self.scale)


class Structure(NamedTuple):
    """Neighbours and clusters among the target's pretrained features, which no training changes."""

    neighbours: Tensor  # (images, 1 + NEIGHBOURS) row numbers, each image included
    clusters: np.ndarray  # Each grew from the source's class of its number.

    @classmethod
    def of(cls, features: Tensor, source_features: Tensor, labels: Tensor) -> Self:
        """k-means starts from the source's class means."""
        members = nn.functional.one_hot(labels).T.to(features.dtype)
        means = members @ source_features / members.sum(1, keepdim=True)
        points = features.numpy()
        search = NearestNeighbors(n_neighbors=min(1 + NEIGHBOURS, len(points))).fit(points)
        with warnings.catch_warnings():
            # SciPy leaves an empty cluster where it is, which suits a target that lacks a class.
            warnings.filterwarnings("ignore", "One of the clusters is empty")
            clusters = kmeans2(points, means.numpy(), KMEANS_ROUNDS, minit="matrix")[1]
        return cls(torch.from_numpy(search.kneighbors(points)[1]), clusters)

    def agreement(self, predicted: Tensor) -> float:
        """What chooses a weight. Unlike confidence, it ignores how large the features are."""
        return float((predicted.numpy() == self.clusters).mean())


def pseudo_labels(logits: Tensor, neighbours: Tensor, balancing_rounds: int) -> Tensor:
    """Class probabilities, averaged over neighbours, moved towards equal classes and sharpened."""
    shares = (logits / TEMPERATURE).softmax(1)[neighbours].mean(1) + 1e-12
    for _ in range(balancing_rounds):
        shares = shares / shares.sum(0)
        shares = shares / shares.sum(1, keepdim=True)
    return nn.functional.normalize(shares.square(), p=1)


def effective_rank(features: Tensor) -> float:
    """How many directions share the variance: the exponential of their shares' entropy."""
    variances = torch.linalg.eigvalsh(
        features.double().T.cov().reshape(features.shape[1], -1)
    ).clamp_min(0)
    return float(torch.special.entr(variances / variances.sum()).sum().exp().nan_to_num(0))
