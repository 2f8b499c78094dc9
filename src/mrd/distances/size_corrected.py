"""The form that the debiased MRD takes once it is calibrated to a collection of sets."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from mrd._core import geometry
from mrd._core.autograd import root
from mrd._core.inputs import Masses
from mrd.distances.base import Distance
from mrd.distances.energy import Energy
from mrd.kernels import Gaussian


class Regressions(NamedTuple):
    """For each set Y of a batch, what it takes to reconstruct any point z from Y."""

    shares: Tensor  # (sets, points): each point's share of its set, and 0 for padding
    factors: Tensor  # (sets, points, points): Y explains ‖factor · k(Y, z)‖² of k(z, z)
    own_gains: Tensor  # (sets,): the mean of that over Y's own points
    noise: Tensor  # (sets,): what a set's smallness adds to each of its squared distances


@dataclass(frozen=True)
class SizeCorrectedMRD(Distance):
    """sqrt(max(0, D − correction · (noise of x + noise of y) + reach · E³)).

    D is `DebiasedMRD`'s plain form, and E the energy distance in the kernel's widest bandwidth.
    D levels off for sets that hardly overlap, and E goes on ranking those.

    A set reconstructs its own points better than new ones, and the more so the fewer it has. So
    small sets seem far from everything. A set's noise is half of what its points cost more when
    each is left out in turn. Taking all of it away is right for points that are drawn at random,
    and too much for those on a grid or an outline.

    Args:
        kernel: with a fixed bandwidth, so that a set's regression is the same in every pair.
        penalty: as in `DebiasedMRD`.
        correction: from 0 to 1.
        reach: E's weight.
    """

    kernel: Gaussian
    penalty: float
    correction: float
    reach: float = 0.0

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        return self.measure_weighted(x, y, geometry.or_even(None, x, y))

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        energies = Energy(squared=True).measure_weighted(x, y, masses) / self.width
        x, y = self.kernel.standardise(x, y, masses)
        ours = self.regressions(self.kernel.gram(x, x), masses[0])
        theirs = self.regressions(self.kernel.gram(y, y), masses[1])
        cross = self.kernel.gram(x, y)
        we_explain = _gains(ours.factors, cross, theirs.shares)
        they_explain = _gains(theirs.factors, cross.mT, ours.shares)
        plain = (ours.own_gains + theirs.own_gains - we_explain - they_explain) / 2
        floor = 256 * torch.finfo(x.dtype).eps * len(self.kernel.mixture())
        return root(self.squares(plain, ours.noise + theirs.noise, energies), floor=floor)

    @property
    def width(self) -> float:
        return float(self.kernel.bandwidth) * self.kernel.scale

    def squares(self, plain: Tensor, noise: Tensor, energies: Tensor) -> Tensor:
        """`energies` are squared, and in units of `width`."""
        in_widest = energies.clamp_min(0) / max(self.kernel.mixture()) ** 0.5
        return plain - self.correction * noise + self.reach * in_widest**1.5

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
