"""The Mutual Regression Distance (Qiao and Fan 2025, Definitions 3.4 and 3.10)."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Literal

from torch import Tensor

from mrd._core.inputs import Masses
from mrd._core.options import Count, Share
from mrd.distances.base import Route, SlowSolveWarning
from mrd.distances.mutual import MutualRegression
from mrd.solvers import interior_point, search
from mrd.solvers.cpu import search_pair
from mrd.solvers.mutual import MutualFit
from mrd.solvers.problem import Fit, Regression

# Pairs times the cube of their rank. This much takes the exact solver half a minute or more.
SLOW_WORK = 5e8


@dataclass(frozen=True)
class MRD(MutualRegression):
    """min of sqrt(w₁‖X − S₁₂ᵀY‖² + w₂‖Y − S₂₁ᵀX‖²) over ‖S₁₂‖₂ ≤ 1 and ‖S₂₁‖₂ ≤ 1.

    X and Y hold the kernel's features as rows, ‖·‖ is the Frobenius norm and ‖·‖₂ the largest
    singular value. `MutualRegression` describes the shared arguments. The paper's definition has
    `reduction="sum"`. As a loss it rewards shrinking, which `DebiasedMRD` does not.

    Args:
        solver: "exact" finds the minimum and proves it. "search" is the paper's Algorithm 1: the
            ridge solution with the smallest penalty that meets the constraint. It is several
            times faster, but only an upper bound, often by tens of percent.
        tolerance: the exact solver stops at value − lower_bound ≤ tolerance · value, or when
            their squares differ by no more than rounding error.
        max_iterations: the exact solver's limit, past which it warns.

    >>> from mrd import Linear
    >>> round(float(MRD(Linear())([[3.0, 0.0]], [[1.0, 0.0]])) ** 2, 9)  # ½·(3 − 1)² + ½·0
    2.0
    """

    solver: Literal["exact", "search"] = "exact"
    _: KW_ONLY
    tolerance: Share = 1e-6
    max_iterations: Count = 60

    def _routes(self) -> tuple[Route, ...]:
        return (self._by_hand, self._by_solver) if self.solver == "search" else (self._by_solver,)

    def _by_hand(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor | None:
        n, m = x.shape[1], y.shape[1]
        bounds = (math.sqrt(n / m), math.sqrt(m / n)) if self.reduction == "mean" else (1, 1)
        solve = partial(search_pair.square, weights=self._residual_weights(n, m), bounds=bounds)
        return None if masses else self._with_pair_solver(solve, x, y)

    def _announce(self, rank: int, pairs: int) -> None:
        if self.solver == "exact" and pairs * rank**3 >= SLOW_WORK:
            warnings.warn(
                f"The exact MRD of sets of rank up to {rank:,} may take minutes. "
                'MRD(kernel, solver="search") gives an upper bound in a tenth of the time or less.',
                SlowSolveWarning,
                stacklevel=2,
            )

    def _fit(self, problem: Regression) -> Fit:
        if self.solver == "search":
            return search.in_spectral_ball(problem)
        return interior_point.solve(problem, self.tolerance, self.max_iterations)

    def _converged(self, result: MutualFit) -> Tensor:
        converged = super()._converged(result)
        if self.solver == "search":
            return converged
        # One regression may stall near 0 while the sum of both still meets the tolerance.
        closed = (1 - self.tolerance) ** 2 * result.square - result.resolution
        return converged | (result.lower_square() >= closed)
