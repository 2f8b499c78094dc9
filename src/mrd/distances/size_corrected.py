"""The form that the debiased MRD takes once it is calibrated to a collection of sets."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from mrd._core import geometry
from mrd._core.derivatives import root
from mrd._core.inputs import Masses
from mrd.distances.base import Distance
from mrd.kernels import Gaussian


class Regressions(NamedTuple):
    """For each set Y of a batch, what it takes to reconstruct any point z from Y."""

    shares: Tensor  # (sets, points): each point's share of its set, and 0 for padding
    factors: Tensor  # (sets, points, points): Y explains ‖factor · k(Y, z)‖² of k(z, z)
    own_gains: Tensor  # (sets,): the mean of that over Y's own points
    noise: Tensor  # (sets,): what a set's smallness adds to each of its squared distances


@dataclass(frozen=True)
class SizeCorrectedMRD(Distance):
    """sqrt(max(0, D − correction · (noise of x + noise of y))), with `DebiasedMRD`'s plain D.

    A set reconstructs its own points better than new ones, and the more so the fewer it has. So
    small sets seem far from everything. A set's noise is half of what its points cost more when
    each is left out in turn. Taking all of it away is right for points that are drawn at random,
    and too much for those on a grid or an outline.

    Args:
        kernel: with a fixed bandwidth, so that a set's regression is the same in every pair.
        penalty: as in `DebiasedMRD`.
        correction: from 0 to 1.
    """

    kernel: Gaussian
    penalty: float
    correction: float

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        return self.measure_weighted(x, y, geometry.or_even(None, x, y))

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        x, y = self.kernel.standardise(x, y, masses)
        ours = self.regressions(self.kernel.gram(x, x), masses[0])
        theirs = self.regressions(self.kernel.gram(y, y), masses[1])
        cross = self.kernel.gram(x, y)
        we_explain = _gains(ours.factors, cross, theirs.shares)
        they_explain = _gains(theirs.factors, cross.mT, ours.shares)
        plain = (ours.own_gains + theirs.own_gains - we_explain - they_explain) / 2
        floor = 256 * torch.finfo(x.dtype).eps * len(self.kernel.mixture())
        return root(plain - self.correction * (ours.noise + theirs.noise), floor=floor)

    def regressions(self, grams: Tensor, weights: Tensor) -> Regressions:
        shares = weights / weights.sum(1, keepdim=True)
        roots = shares.sqrt()
        systems = roots[:, :, None] * grams * roots[:, None]
        lower = torch.linalg.cholesky(systems + torch.full_like(roots, self.penalty).diag_embed())
        factors = torch.linalg.solve_triangular(lower, roots.diag_embed(), upper=False)
        gains = (factors @ grams).square().sum(1)
        costs = len(self.kernel.mixture()) - gains
        leverages = costs * shares / self.penalty
        noise = (shares * costs * leverages / (1 - leverages)).sum(1) / 2
        return Regressions(shares, factors, (shares * gains).sum(1), noise)


def _gains(factors: Tensor, cross: Tensor, shares: Tensor) -> Tensor:
    return ((factors @ cross).square().sum(1) * shares).sum(1)
