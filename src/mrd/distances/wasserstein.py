"""The Wasserstein distance, on POT's network simplex."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mrd._core import memory
from mrd._core.autograd import wants_gradient, with_gradients
from mrd._core.geometry import distance_table, shares
from mrd._core.inputs import Masses
from mrd._core.options import Count, OneOrMore
from mrd.distances.base import ConvergenceWarning
from mrd.distances.transport import REMEDY, Transport, TransportSolution
from mrd.solvers.cpu import simplex

MATRICES_HELD = 6


@dataclass(frozen=True)
class Wasserstein(Transport):
    """(min over P of Σ Pᵢⱼ ‖xᵢ − yⱼ‖ᵖ)^(1/p), for P ≥ 0 with row sums 1/n and column sums 1/m.

    The default p = 1 is the earth mover's distance, as in the MRD paper. The plan is always found
    on the CPU. For a `WeightedSet` the sums are the weights' shares.

    >>> float(Wasserstein()([[0.0], [1.0]], [[2.0], [5.0]]))
    3.0
    """

    p: OneOrMore = 1
    max_iterations: Count = 100_000_000

    def from_ground(self, ground: Tensor, masses: Masses | None = None) -> Tensor:
        """The distance given ‖xᵢ − yⱼ‖, of shape (batch, n, m)."""
        margins = masses and shares(masses)
        moved = self._flows(ground, margins)
        value, inputs = ground.new_tensor(moved.values), (ground, *(margins or ()))
        if not wants_gradient(*inputs):
            return value
        in_ground = np.zeros(ground.shape)
        in_ground.put(moved.used, moved.slopes(self.p))
        gradients = in_ground, *(moved.margin_gradients(self.p) if margins else ())
        return with_gradients(value, inputs, tuple(map(ground.new_tensor, gradients)))

    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> TransportSolution:
        for device in {x.device, memory.HOST}:  # The simplex works on the CPU.
            memory.require_between(x, y, MATRICES_HELD, REMEDY, device)
        margins = masses and shares(masses)
        moved = self._flows(distance_table(x, y), margins)

        def on_device(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(x.device)

        value, solved = on_device(moved.values), moved.found
        if wants_gradient(x, y, *(margins or ())):
            gradients = _point_gradients(x, y, *map(on_device, moved.pulls(self.p)))
            gradients += tuple(map(on_device, moved.margin_gradients(self.p))) if margins else ()
            value = with_gradients(value, (x, y, *(margins or ())), gradients)
        return TransportSolution(value, on_device(solved.plans), on_device(solved.converged))

    def _flows(self, ground: Tensor, margins: Masses | None) -> "_Flows":
        lengths = ground.contiguous().numpy(force=True)
        if margins is None:
            rows, columns = (np.full((len(ground), size), 1 / size) for size in ground.shape[1:])
        else:
            rows, columns = (margin.contiguous().numpy(force=True) for margin in margins)
        solved = simplex.solve(lengths, rows, columns, self.p, self.max_iterations)
        if not solved.converged.all():
            message = (
                "Wasserstein did not reach the optimum: raise max_iterations, or lower p if the "
                "costs and the weights span too many digits."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        used = np.flatnonzero(solved.plans > 0)
        items, flows, lengths = used // lengths[0].size, solved.plans.take(used), lengths.take(used)
        totals = np.bincount(items, flows * (lengths / solved.units[items]) ** self.p, len(ground))
        return _Flows(solved, used, flows, lengths, solved.units * totals ** (1 / self.p))


class _Flows(NamedTuple):
    """The few pairs of points between which the optimal plans move any mass."""

    found: simplex.Plans
    used: np.ndarray  # Their places in the flattened plans.
    flows: np.ndarray
    lengths: np.ndarray
    values: np.ndarray  # (batch,)

    def slopes(self, p: float) -> np.ndarray:
        """The distance's derivative in each pair's length. At a distance of 0 we take 0."""
        values = self.values[self.used // self.found.plans[0].size]
        ratios = self.lengths / np.where(values > 0, values, 1)
        return (values > 0) * self.flows * ratios ** (p - 1)

    def pulls(self, p: float) -> tuple[np.ndarray, ...]:
        """Each pair's two rows in the flattened sets, and the factor on its gap in the gradient."""
        moves, (_, n, m) = self.lengths > 0, self.found.plans.shape
        x_rows, columns = np.divmod(self.used[moves], m)
        pulls = self.slopes(p)[moves] / self.lengths[moves]
        return x_rows, x_rows // n * m + columns, pulls[:, None]

    def margin_gradients(self, p: float) -> tuple[np.ndarray, np.ndarray]:
        """The potentials are the total cost's gradients. At a distance of 0 we take 0."""
        solved, values = self.found, np.where(self.values > 0, self.values, np.inf)
        slopes = (self.values > 0) * solved.units / p * (solved.units / values) ** (p - 1)
        return solved.row_potentials * slopes[:, None], solved.column_potentials * slopes[:, None]


@torch.no_grad()
def _point_gradients(
    x: Tensor, y: Tensor, x_rows: Tensor, y_rows: Tensor, pulls: Tensor
) -> tuple[Tensor, ...]:
    xs, ys = x.flatten(0, 1), y.flatten(0, 1)
    gaps = xs.index_select(0, x_rows).sub_(ys.index_select(0, y_rows)).mul_(pulls)
    in_x = torch.zeros_like(xs).index_add_(0, x_rows, gaps).view(x.shape)
    return in_x, torch.zeros_like(ys).index_add_(0, y_rows, gaps, alpha=-1).view(y.shape)
