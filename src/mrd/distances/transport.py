"""What the Wasserstein and Sinkhorn distances share."""

from dataclasses import dataclass

from torch import Tensor

from mrd._core.inputs import PointSet
from mrd.distances.base import Solved

REMEDY = "SlicedWasserstein, Energy and MMD need no such matrices."


@dataclass(frozen=True, eq=False)
class TransportSolution:
    """The outcome of optimal transport. Each tensor starts with the inputs' batch shape.

    Attributes:
        value: the distance, differentiable.
        plan: (..., n, m), the mass that goes from xᵢ to yⱼ, which sums to 1. It has no gradient.
        converged: whether the solver reached the optimum, or its tolerance.
    """

    value: Tensor
    plan: Tensor
    converged: Tensor


class Transport(Solved):
    """The base of `Wasserstein` and `Sinkhorn`."""

    def solve(self, x: PointSet, y: PointSet) -> TransportSolution:
        """The distance with its transport plan."""
        return TransportSolution(*self._solution(x, y))


def unit(lengths: Tensor) -> Tensor:
    """The longest in each matrix, as a constant. In this unit, no power of a length overflows."""
    longest = lengths.detach().amax((1, 2))
    return longest.masked_fill(longest == 0, 1.0)
