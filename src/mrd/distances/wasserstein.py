"""The Wasserstein distance, on POT's network simplex."""

import warnings
from dataclasses import dataclass

import numpy as np
import torch
from ot.lp.emd_wrap import emd_c
from torch import Tensor

from mrd._core.derivatives import root, with_gradients
from mrd._core.geometry import euclidean, shares
from mrd._core.inputs import Masses, check_count, check_positive
from mrd.distances.base import ConvergenceWarning, Distance

_OPTIMAL = 1
_CRUMB = 1e-15


def check_order(p: float) -> None:
    check_positive(p, "p")
    if p < 1:
        raise ValueError(f"p must be at least 1, not {p!r}")


@dataclass(frozen=True)
class Wasserstein(Distance):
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

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        return self.from_ground(euclidean(x, y))

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        return self.from_ground(euclidean(x, y), masses)

    def from_ground(self, ground: Tensor, masses: Masses | None = None) -> Tensor:
        """The distance given ‖xᵢ − yⱼ‖, of shape (batch, n, m)."""
        costs = ground**self.p
        batch, n, m = costs.shape
        # The simplex compares costs with absolute tolerances.
        scaled = torch.nan_to_num(costs.detach() / costs.detach().amax((1, 2), keepdim=True))
        rows, columns = np.full((batch, n), 1 / n), np.full((batch, m), 1 / m)
        if masses is not None:
            rows, columns = (share.contiguous().cpu().numpy() for share in shares(masses))
        plans = np.empty(costs.shape)
        matrices = scaled.contiguous().cpu().numpy()
        for index, problem in enumerate(zip(rows, columns, matrices, strict=True)):
            # On small sets, most of the time in `ot.emd` goes to the Python around this call.
            plans[index], *_, status = emd_c(*problem, self.max_iterations, 1)
            if status != _OPTIMAL:
                message = "Wasserstein did not reach the optimum: raise max_iterations."
                warnings.warn(message, ConvergenceWarning, stacklevel=4)
        # Rounding leaves crumbs of flow, which a root would magnify.
        plans[plans < _CRUMB * (n + m) * plans.max((1, 2), keepdims=True)] = 0
        plan = torch.from_numpy(plans).to(costs.device)
        value = (plan * costs.detach()).sum((1, 2))
        return root(with_gradients(value, (costs,), (plan,)), self.p)
