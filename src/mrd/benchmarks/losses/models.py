"""The networks that a loss trains. Each gives two batches to compare, and scores itself.

Every score is lower for a better network.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from torch import Tensor, nn
from torch.distributions import MultivariateNormal, kl_divergence

CLASSIFIER_STEPS, CLASSIFIER_FEATURES = 500, 32
SCORED_POINTS = 2000
MATCHED_POINTS = 500
Draw = Callable[[int], Tensor]


def perceptron(*widths: int) -> nn.Sequential:
    layers = (part for pair in pairwise(widths) for part in (nn.ReLU(), nn.Linear(*pair)))
    return nn.Sequential(*[*layers][1:])


def nearest_neighbour_accuracy(real: Tensor, made: Tensor) -> float:
    """The share of points whose nearest neighbour is of their own set: 0.5 for one distribution."""
    points = torch.cat([real, made]).numpy()
    is_made = torch.arange(len(points)) >= len(real)
    nearest = KDTree(points).query(points, k=2)[1][:, 1]
    return float((is_made[nearest] == is_made).float().mean())


def relative_w1(made: Tensor, real: Tensor, other_sample: Tensor) -> float:
    """The earth mover's distance to `real`, over that of another sample of the same law."""
    tables = (cdist(points.detach(), real) for points in (made, other_sample))
    ours, floor = (table[linear_sum_assignment(table)].mean() for table in tables)
    return float(ours / floor)


@dataclass
class Digits:
    """Images as rows of pixels from 0 to 1. The unseen ones are kept for scoring."""

    images: Tensor
    labels: Tensor
    unseen: Tensor
    unseen_labels: Tensor

    @cached_property
    def _features(self) -> nn.Module:
        """The last hidden layer of a classifier, which is the same for every loss and seed."""
        with torch.random.fork_rng([]), torch.enable_grad():
            torch.manual_seed(0)
            network = perceptron(self.images.shape[1], 128, CLASSIFIER_FEATURES, 10)
            optimiser = torch.optim.Adam(network.parameters(), 0.003)
            for rows in torch.randint(len(self.images), (CLASSIFIER_STEPS, 64)):
                error = nn.functional.cross_entropy(network(self.images[rows]), self.labels[rows])
                optimiser.zero_grad()
                error.backward()
                optimiser.step()
        return network[:-1].requires_grad_(False)

    def frechet_distance(self, made: Tensor) -> float:
        real, fake = (self._features(images).double() for images in (self.unseen, made))
        first, second = real.T.cov(), fake.T.cov()
        overlap = torch.linalg.eigvals(first @ second).sqrt().real.sum()
        gap = (real.mean(0) - fake.mean(0)).square().sum()
        return float(gap + first.trace() + second.trace() - 2 * overlap)


class Batch(NamedTuple):
    output: Tensor
    target: Tensor
    own_loss: Tensor | None = None  # If there is one, the distance is added to it with a weight.


class Model(nn.Module, ABC):
    learning_rate = 0.003
    has_own_loss = False
    share_of_steps = 1.0

    @abstractmethod
    def batch(self, size: int) -> Batch: ...

    @abstractmethod
    def score(self) -> float: ...


def _some(points: Tensor, size: int) -> Tensor:
    return points[torch.randint(len(points), (size,))]


class AffineMap(Model):
    """Turns normal noise into a Gaussian. The score is the mean of both KL divergences."""

    learning_rate = 0.01

    def __init__(self, mean: Tensor, factor: Tensor) -> None:
        super().__init__()
        self.target_mean, self.target_factor = mean, factor
        self.mean = nn.Parameter(torch.zeros_like(mean))
        self.factor = nn.Parameter(torch.eye(len(mean)))

    def batch(self, size: int) -> Batch:
        real, made = torch.randn(2, size, len(self.mean))
        return Batch(self.mean + made @ self.factor, self.target_mean + real @ self.target_factor)

    def score(self) -> float:
        # A collapsed direction then gives a large score, where it would give none.
        least = 1e-10 * torch.eye(len(self.mean), dtype=torch.float64)
        real, made = (
            MultivariateNormal(mean.double(), factor.double().T @ factor.double() + least)
            for mean, factor in ((self.target_mean, self.target_factor), (self.mean, self.factor))
        )
        return float(kl_divergence(real, made) + kl_divergence(made, real)) / 2


class MixtureGenerator(Model):
    """Turns noise into a mixture. The score is how well a nearest neighbour tells the two apart."""

    def __init__(self, draw: Draw, dim: int) -> None:
        super().__init__()
        self.draw, self.noise = draw, 2 * dim
        self.network = perceptron(self.noise, 128, 128, dim)

    def batch(self, size: int) -> Batch:
        real = self.draw(size)
        return Batch(self.network(torch.randn(size, self.noise)), real)

    def score(self) -> float:
        made, real, _ = self.batch(SCORED_POINTS)
        return nearest_neighbour_accuracy(real, made)


class DistantGenerator(MixtureGenerator):
    """A nearest neighbour could tell every near miss from the target, so its score is by W1."""

    def score(self) -> float:
        made, real, _ = self.batch(MATCHED_POINTS)
        return relative_w1(made, real, self.draw(MATCHED_POINTS))


class Flow(Model):
    """Free points, which all move onto one fixed sample at every step. Its score is by W1."""

    learning_rate, share_of_steps = 0.02, 0.3

    def __init__(self, start: Draw, draw: Draw, points: int) -> None:
        super().__init__()
        self.points = nn.Parameter(start(points))
        self.target, self.other_sample = draw(points), draw(points)

    def batch(self, size: int) -> Batch:
        return Batch(self.points, self.target)

    def score(self) -> float:
        return relative_w1(self.points, self.target, self.other_sample)


class DigitGenerator(Model):
    """Draws digits, with no critic. The score is their Fréchet distance from unseen ones."""

    def __init__(self, digits: Digits, latent: int) -> None:
        super().__init__()
        self.digits, self.latent = digits, latent
        self.decoder = perceptron(latent, 128, 128, digits.images.shape[1]).append(nn.Sigmoid())

    def drawn(self, size: int) -> Tensor:
        return self.decoder(torch.randn(size, self.latent))

    def batch(self, size: int) -> Batch:
        real = _some(self.digits.images, size)
        return Batch(self.drawn(size), real)

    def score(self) -> float:
        return self.digits.frechet_distance(self.drawn(SCORED_POINTS))


class Autoencoder(DigitGenerator):
    """Its codes are to be normal. It is scored on what it decodes from normal noise."""

    has_own_loss = True

    def __init__(self, digits: Digits, latent: int) -> None:
        super().__init__(digits, latent)
        self.encoder = perceptron(digits.images.shape[1], 128, latent)

    def batch(self, size: int) -> Batch:
        images = _some(self.digits.images, size)
        codes = self.encoder(images)
        error = nn.functional.mse_loss(self.decoder(codes), images)
        return Batch(codes, torch.randn_like(codes), error)


class Classifier(Model):
    """Its features are to be alike in two domains. The score is its error in the unlabelled one."""

    has_own_loss = True

    def __init__(self, digits: Digits, shifted: Tensor, features: int) -> None:
        """`shifted` holds the unseen images, as they look in the second domain."""
        super().__init__()
        self.digits, self.shifted = digits, shifted
        self.body = perceptron(digits.images.shape[1], 128, features)
        self.head = nn.Linear(features, 10)

    def batch(self, size: int) -> Batch:
        rows = torch.randint(len(self.digits.images), (size,))
        both = torch.cat([self.digits.images[rows], _some(self.shifted, size)])
        labelled, shifted = self.body(both).chunk(2)
        error = nn.functional.cross_entropy(self.head(labelled), self.digits.labels[rows])
        return Batch(shifted, labelled, error)

    def score(self) -> float:
        guesses = self.head(self.body(self.shifted)).argmax(1)
        return float((guesses != self.digits.unseen_labels).float().mean())
