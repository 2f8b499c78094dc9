"""The Wasserstein distance, on POT's network simplex."""

import warnings
from dataclasses import dataclass

import torch
from torch import Tensor

from mrd._core import memory
from mrd._core.derivatives import root, wants_gradient, with_gradients
from mrd._core.geometry import or_even, shares
from mrd._core.inputs import Masses, check_count
from mrd.distances.base import ConvergenceWarning
from mrd.distances.transport import REMEDY, Transport, check_order, ground_distances
from mrd.solvers.transport import simplex

MATRICES_HELD = 6


@dataclass(frozen=True)
class Wasserstein(Transport):
    """(min over P of Σ Pᵢⱼ ‖xᵢ − yⱼ‖ᵖ)^(1/p), for P ≥ 0 with row sums 1/n and column sums 1/m.

    The default p = 1 is the earth mover's distance, as in the MRD paper. The plan is always found
    on the CPU. For a `WeightedSet` the sums are the weights' shares.

    >>> float(Wasserstein()([[0.0], [1.0]], [[2.0], [5.0]]))
    3.0
    """

    p: float = 1
    max_iterations: int = 100_000_000

    def __post_init__(self) -> None:
        check_order(self.p)
        check_count(self.max_iterations, "max_iterations")

    def from_ground(self, ground: Tensor, masses: Masses | None = None) -> Tensor:
        """The distance given ‖xᵢ − yⱼ‖, of shape (batch, n, m)."""
        return self._on_ground(ground, or_even(masses, ground, ground.mT))[0]

    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> tuple[Tensor, ...]:
        if not x.is_cpu:  # The simplex works on the CPU, which needs the room too.
            memory.require_between(x, y, MATRICES_HELD, REMEDY, memory.HOST)
        return self._on_ground(ground_distances(x, y, MATRICES_HELD), or_even(masses, x, y))

    def _on_ground(self, ground: Tensor, masses: Masses) -> tuple[Tensor, ...]:
        margins = shares(masses)
        lengths, rows, columns = (
            one.detach().contiguous().cpu().numpy() for one in (ground, *margins)
        )
        found = simplex.solve(lengths, rows, columns, self.p, self.max_iterations)
        if not found.converged.all():
            message = (
                "Wasserstein did not reach the optimum: raise max_iterations, or lower p if the "
                "costs and the weights span too many digits."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        plan, *potentials, units, _, converged = (
            torch.from_numpy(a).to(ground.device) for a in found
        )
        costs = (ground / units.view(-1, 1, 1)).clamp_max(1) ** self.p
        total = (plan * costs.detach()).sum((1, 2))
        if wants_gradient(costs, *margins):
            total = with_gradients(total, (costs, *margins), (plan, *potentials))
        return units * root(total, self.p), plan, converged
