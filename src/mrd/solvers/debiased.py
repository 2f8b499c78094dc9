"""The debiased MRD in plain PyTorch, for any kernel and weights. docs/theory.md derives it.

There is no branch on values here, so PyTorch can differentiate, map and compile it.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from mrd._core.autograd import refused, root
from mrd._core.geometry import or_even, with_pairs
from mrd._core.inputs import Masses
from mrd.solvers.ridge import LOST_PENALTY

# The larger set's penalty follows a typical cost, in which its own points have this share. The
# smaller set's points alone would raise the distance's mean, and the larger set's would lower it.
OTHERS_SHARE = 0.25


class Sample(NamedTuple):
    """How a set's points count, in tensors of shape (batch, points)."""

    shares: Tensor  # These sum to 1.
    # The part of each point that one observation makes up, and that is left out in its turn.
    left_out: Tensor

    def mean(self, values: Tensor) -> Tensor:
        return (self.shares * values).sum(1)

    def observations(self) -> Tensor:
        """The number of points, or what it comes to under weights."""
        return (self.shares.square() * self.left_out).sum(1).reciprocal()


def samples(x: Tensor, y: Tensor, masses: Masses | None, unbiased: bool) -> tuple[Sample, Sample]:
    def sample(name: str, weights: Tensor) -> Sample:
        shares = weights / weights.sum(1, keepdim=True)
        if not unbiased:
            return Sample(shares, torch.zeros_like(weights))
        if masses or weights.shape[1] < 2:
            shares = with_pairs(name, weights, shares)
        # As in `geometry.self_pairs`, a weight above 1 stands for that many observations.
        return Sample(shares, weights.clamp_min(1).reciprocal())

    a, b = or_even(masses, x, y)
    return sample("x", a), sample("y", b)


class _Costs(NamedTuple):
    """What it costs to reconstruct each point from one set, as tensors like `Sample`'s."""

    own: Tensor  # For that set's own points.
    other: Tensor


def square(
    gram: Tensor, samples: tuple[Sample, Sample], penalty: float, *, match: tuple[bool, bool]
) -> Tensor:
    """The squared distance, from the kernel matrix of x's points followed by y's.

    `match` says of each set whether it may have more observations than the other. Such a set gets
    the higher penalty under which it reconstructs as well as the smaller one does.
    """
    n, plain = samples[0].shares.shape[1], gram.new_full((len(gram), 1), penalty)
    rows = slice(None, n), slice(n, None)

    def costs_from(side: int, penalty: Tensor) -> _Costs:
        return _costs(gram, rows[side], rows[1 - side], samples[side], penalty)

    unmatched = {
        side: costs_from(side, plain) for side in (0, 1) if match[1 - side] or not match[side]
    }
    brackets = []
    for side, other in ((0, 1), (1, 0)):
        if match[side]:
            higher = _matched(penalty, samples[side], samples[other], unmatched[other])
            costs = costs_from(side, higher[:, None])
        else:
            costs = unmatched[side]
        brackets.append(samples[other].mean(costs.other) - samples[side].mean(costs.own))
    return (brackets[0] + brackets[1]) / 2


def _costs(gram: Tensor, source: slice, target: slice, sample: Sample, penalty: Tensor) -> _Costs:
    roots = root(sample.shares)[..., None]
    weighted = gram[:, source] * roots
    identity = torch.eye(roots.shape[1], dtype=gram.dtype, device=gram.device)
    shifted = weighted[..., source] * roots.mT + penalty[..., None] * identity
    lower, failed = torch.linalg.cholesky_ex(shifted)
    factor = torch.linalg.solve_triangular(lower, identity.expand_as(lower), upper=False)
    half = factor @ weighted
    costs = gram.diagonal(dim1=1, dim2=2) - half.square().sum(1)
    costs = refused(failed[:, None] != 0, LOST_PENALTY, costs)
    # Leaving an observation out is a change of rank one, and this is its denominator.
    rest = 1 - sample.left_out + sample.left_out * penalty * factor.square().sum(1)
    losses = penalty * sample.shares * sample.left_out / rest
    lost = ((factor.mT @ half[..., target]).square() * losses[..., None]).sum(1)
    return _Costs(costs[:, source] / rest, costs[:, target] + lost)


def _matched(penalty: float, sample: Sample, smaller: Sample, costs: _Costs) -> Tensor:
    """`costs` are those of reconstructing from the smaller set."""

    def mean(power: int) -> Tensor:
        return smaller.mean(costs.own**power).lerp(sample.mean(costs.other**power), OTHERS_SHARE)

    typical = mean(2) / mean(1).clamp_min(torch.finfo(costs.own.dtype).tiny ** 0.5)
    size = sample.observations()
    return matched_penalty(penalty, size, smaller.observations().minimum(size), typical)


def matched_penalty(penalty: float, size: Any, smaller: Any, typical_cost: Any) -> Any:
    """The ρ at which `size` points reconstruct as well as `smaller` points do at `penalty`."""
    return penalty + (size - smaller) / (smaller - 1) * (penalty + typical_cost) / size
