"""Entropic optimal transport (Cuturi 2013) and its debiased form (Feydy et al. 2019)."""

import warnings
from dataclasses import KW_ONLY, dataclass

import torch
from torch import Tensor

from mrd._core import memory
from mrd._core.autograd import root, wants_gradient, with_gradients
from mrd._core.geometry import euclidean, or_even, shares
from mrd._core.inputs import Masses
from mrd._core.options import Count, OneOrMore, Positive
from mrd.distances.base import ConvergenceWarning
from mrd.distances.transport import REMEDY, Transport, TransportSolution, unit
from mrd.solvers import entropic

# The range of the largest cost, in units of ε, that the solver can take.
FLATTEST, SHARPEST = 1e-8, 1e100
MATRICES_HELD = 10


@dataclass(frozen=True)
class Sinkhorn(Transport):
    """T(x, y)^(1/p), where T = min over P of Σ Pᵢⱼ ‖xᵢ − yⱼ‖ᵖ + ε Σ Pᵢⱼ log(nm Pᵢⱼ).

    P ≥ 0 has row sums 1/n and column sums 1/m. The entropy term counts and the cost is not halved.
    As ε falls the value falls to `Wasserstein(p)`; it is positive between a set and itself. For a
    `WeightedSet` the weights' shares take the place of 1/n and 1/m.

    Args:
        p: the order of the ground cost.
        epsilon: ε, as a share of the mean of ‖xᵢ − yⱼ‖ᵖ if `relative`, else in the cost's units.
        debiased: use T(x, y) − ½T(x, x) − ½T(y, y), with one ε, which is 0 for equal sets.
            `solve` then gives the plan of the first term.
        tolerance: the total error allowed in P's row sums.
        max_iterations: the limit on Newton steps, past which it warns.
    """

    p: OneOrMore = 1
    epsilon: Positive = 0.05
    _: KW_ONLY
    relative: bool = True
    debiased: bool = False
    tolerance: Positive = 1e-7
    max_iterations: Count = 200

    def from_ground(self, ground: Tensor, masses: Masses) -> Tensor:
        """The distance without debiasing, given ‖xᵢ − yⱼ‖, of shape (batch, n, m)."""
        return self._on_ground(ground, shares(masses)).value

    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> TransportSolution:
        pairs = [(x, y), (x, x), (y, y)] if self.debiased else [(x, y)]
        for pair in pairs:
            memory.require_between(*pair, MATRICES_HELD + 2 * wants_gradient(*pair), REMEDY)
        ground, *within = (euclidean(*pair) for pair in pairs)
        return self._on_ground(ground, shares(or_even(masses, x, y)), *within)

    def _on_ground(self, ground: Tensor, margins: Masses, *within: Tensor) -> TransportSolution:
        length = unit(ground)
        costs, *own_costs = (
            (table / length.view(-1, 1, 1)) ** self.p for table in (ground, *within)
        )
        if self.relative:
            mean = _mean(costs, margins)
            epsilon = self.epsilon * mean.masked_fill(mean == 0, 1.0)
        else:
            epsilon = (self.epsilon / length**self.p).clamp_max(1 / FLATTEST**2)
        total, plan, converged = self._transport(costs, margins, epsilon)
        floor = 1e-12 * total.detach() if within else 0.0
        for own, margin in zip(own_costs, margins, strict=False):
            bias, _, also = self._transport(own, (margin, margin), epsilon)
            total, converged = total - bias / 2, converged & also
        if not converged.all():
            message = "Sinkhorn did not converge: raise epsilon or max_iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return TransportSolution(length * root(total, self.p, floor), plan, converged)

    def _transport(self, costs: Tensor, margins: Masses, epsilon: Tensor) -> tuple[Tensor, ...]:
        scaled = costs / epsilon.view(-1, 1, 1)
        largest = scaled.detach().amax((1, 2))
        if not (largest < SHARPEST).all():
            raise ValueError(
                f"epsilon={self.epsilon} is nothing beside these costs at p={self.p}: rescale x "
                "and y, or use relative=True"
            )
        problem = entropic.Transport(scaled.detach(), margins[0].detach(), margins[1].detach())
        value, plan, converged, potential = entropic.solve(
            problem, self.tolerance, self.max_iterations
        )
        if wants_gradient(*margins):
            slopes = entropic.slopes_in_margins(problem, potential)
            value = with_gradients(value, (scaled, *margins), (plan, *slopes))
        elif wants_gradient(scaled):
            value = with_gradients(value, (scaled,), (plan,))
        # Flat costs drown in the rounding of logarithms, and their plan is rows ⊗ columns.
        total = torch.where(largest < FLATTEST, _mean(costs, margins), epsilon * value)
        return total, plan, converged


def _mean(costs: Tensor, margins: Masses) -> Tensor:
    return (margins[0][:, None] @ costs @ margins[1][..., None]).view(-1)
