"""Entropic optimal transport (Cuturi 2013) and its debiased form (Feydy et al. 2019)."""

import warnings
from dataclasses import KW_ONLY, dataclass

import torch
from torch import Tensor

from mrd._core.derivatives import root, wants_gradient, with_gradients
from mrd._core.geometry import euclidean, shares
from mrd._core.inputs import Masses, check_count, check_flag, check_positive
from mrd.distances.base import ConvergenceWarning, Distance
from mrd.distances.wasserstein import check_order
from mrd.solvers import entropic


@dataclass(frozen=True)
class Sinkhorn(Distance):
    """T(x, y)^(1/p), where T = min over P of Σ Pᵢⱼ ‖xᵢ − yⱼ‖ᵖ + ε Σ Pᵢⱼ log(nm Pᵢⱼ).

    P ≥ 0 has row sums 1/n and column sums 1/m. The entropy term counts and the cost is not halved.
    As ε falls the value falls to `Wasserstein(p)`; it is positive between a set and itself. For a
    `WeightedSet` the weights' shares take the place of 1/n and 1/m.

    Args:
        p: the order of the ground cost.
        epsilon: ε, as a share of the mean of ‖xᵢ − yⱼ‖ᵖ if `relative`, else in the cost's units.
        debiased: use T(x, y) − ½T(x, x) − ½T(y, y), with one ε, which is 0 for equal sets.
        tolerance: the total error allowed in P's row sums.
        max_iterations: the limit on Newton steps, past which it warns.
    """

    p: float = 1
    epsilon: float = 0.05
    _: KW_ONLY
    relative: bool = True
    debiased: bool = False
    tolerance: float = 1e-7
    max_iterations: int = 200

    def __post_init__(self) -> None:
        check_order(self.p)
        check_positive(self.epsilon, "epsilon")
        check_flag(self.relative, "relative")
        check_flag(self.debiased, "debiased")
        check_positive(self.tolerance, "tolerance")
        check_count(self.max_iterations, "max_iterations")

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        return self.measure_weighted(x, y, (x.new_ones(x.shape[:2]), y.new_ones(y.shape[:2])))

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        if not self.debiased:
            return self.from_ground(euclidean(x, y), masses)
        costs, margins = euclidean(x, y) ** self.p, shares(masses)
        epsilon = self._epsilon(costs, margins)
        between = self._transport(costs, margins, epsilon)
        within = sum(
            self._transport(euclidean(own, own) ** self.p, (margin, margin), epsilon)
            for own, margin in zip((x, y), margins, strict=True)
        )
        return root(between - within / 2, self.p, floor=1e-12 * between.detach())

    def from_ground(self, ground: Tensor, masses: Masses) -> Tensor:
        """The distance without debiasing, given ‖xᵢ − yⱼ‖, of shape (batch, n, m)."""
        costs, margins = ground**self.p, shares(masses)
        return root(self._transport(costs, margins, self._epsilon(costs, margins)), self.p)

    def _epsilon(self, costs: Tensor, margins: Masses) -> Tensor:
        if not self.relative:
            return costs.new_full((len(costs),), self.epsilon)
        mean = (margins[0][:, None] @ costs @ margins[1][..., None]).view(-1)
        return self.epsilon * mean.masked_fill(mean == 0, 1.0)

    def _transport(self, costs: Tensor, margins: Masses, epsilon: Tensor) -> Tensor:
        scaled = costs / epsilon.view(-1, 1, 1)
        problem = entropic.Transport(scaled.detach(), *margins)
        value, plan, converged = entropic.solve(problem, self.tolerance, self.max_iterations)
        if not converged.all():
            message = "Sinkhorn did not converge: raise epsilon or max_iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=5)
        if wants_gradient(scaled):
            value = with_gradients(value, (scaled,), (plan,))
        # Rounding in the logarithms must not separate sets whose points all coincide.
        return torch.where(costs.detach().amax((1, 2)) > 0, epsilon * value, 0.0)
