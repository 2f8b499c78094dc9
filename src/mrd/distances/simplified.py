"""The simplified MRD (Qiao and Fan 2025, Definitions 3.8 and 3.12)."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from mrd._core.derivatives import by_shortcut, root
from mrd._core.inputs import Masses
from mrd._core.options import check_choice, check_positive
from mrd._core.transforms import can_read, uncompiled
from mrd.distances import mutual
from mrd.distances.base import PRECISIONS, as_masses
from mrd.kernels import Kernel, Linear, is_learnt
from mrd.solvers.regression import ridge, ridge_pair
from mrd.solvers.regression.problem import Fit, Regression


@dataclass(frozen=True)
class SimplifiedMRD(mutual.MutualRegression):
    """sqrt(w₁‖X − S₁₂ᵀY‖² + w₂‖Y − S₂₁ᵀX‖²) at the two ridge solutions.

    S₁₂ = (YYᵀ + λI)⁻¹YXᵀ and S₂₁ = (XXᵀ + λI)⁻¹XYᵀ, with λ = `penalty`, which is not added to the
    value. `MutualRegression` describes the other symbols and arguments. Ridge regression shrinks,
    so a set is at a positive distance from itself.

    Args:
        penalty: λ. Under `reduction="mean"` it weighs as λ times the number of points does under
            "sum". None is 0.01 there, and otherwise the paper's 0.1. At 0, the pseudo-inverse is
            used, and there are first derivatives only.
        precision: of the arithmetic. "float32" is quicker. It takes effect
            under a Gaussian kernel, if the penalty for each point is above 1e-5 · k(a, a).
    """

    penalty: float = None  # type: ignore[assignment]  # It is a number once this is built.
    _: KW_ONLY
    precision: str = "float64"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.penalty is None:
            object.__setattr__(self, "penalty", 0.01 if self.reduction == "mean" else 0.1)
        check_positive(self.penalty, "penalty", or_zero=True)
        check_choice(self.precision, "precision", PRECISIONS)

    @property
    def closed_form(self) -> bool:
        return self.penalty > 0

    @property
    def _working_type(self) -> torch.dtype:
        is_safe = ridge.bears_float32(self.kernel, self.penalty)
        return PRECISIONS[self.precision] if is_safe else torch.float64

    def _lifted(
        self, x: Tensor, y: Tensor, masses: Masses | None, outputs: int | None = 1
    ) -> tuple[Any, ...]:
        n, m, weights = x.shape[1], y.shape[1], masses or ()
        if outputs != 1 or not self.closed_form:
            return super()._lifted(*_in_float64(x, y, *weights), outputs)
        if x.dtype == torch.float32 and not self._is_steady(max(n, m), masses):
            return self._lifted(*_in_float64(x, y, *weights))
        if can_read(x, y, *weights) and (value := self._by_shortcut(x, y, *weights)) is not None:
            return (value,)
        if n + m > mutual.MOST_POINTS_FOR_FULL_RANK and type(self.kernel) is not Linear:
            return super()._lifted(*_in_float64(x, y, *weights))  # Only a factor can do it.
        return (self._formula(x, y, *weights),)

    def _is_steady(self, points: int, masses: Masses | None) -> bool:
        """Whether the penalty is known to keep a Gaussian kernel's matrix well conditioned."""
        if self.reduction == "mean":
            return ridge.bears_float32(self.kernel, self.penalty)
        return masses is None and ridge.bears_float32(self.kernel, self.penalty / points)

    @uncompiled
    def _by_shortcut(self, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor | None:
        """By whichever way suits the values, or None if that is the plain formula."""
        n, m = x.shape[1], y.shape[1]
        if not weights and self._is_steady(max(n, m), None):
            value = self._of_plain_sets(x, y, self._pair_solver(n, m), self._formula_under)
            if value is not None:
                return value
        if is_learnt(self.kernel, x, y):
            return None
        if x.dtype == torch.float32 and n + m < self._fewest_points_for_factor:
            return None

        def general(*inputs: Tensor) -> Tensor:
            return self._solve(*_in_float64(*inputs))[0]

        return by_shortcut(general, self._formula, x, y, *weights)

    @property
    def _fewest_points_for_factor(self) -> float:
        is_single = self._working_type == torch.float32
        return super()._fewest_points_for_factor * (3 if is_single else 1.75)

    def _pair_solver(self, n: int, m: int) -> partial[float]:
        weights = self._residual_weights(n, m)
        sizes = (m, n) if self.reduction == "mean" else (1, 1)
        penalties = self.penalty * sizes[0], self.penalty * sizes[1]
        return partial(ridge_pair.simplified, weights=weights, penalties=penalties)

    def _formula_under(self, kernel: Kernel, x: Tensor, y: Tensor) -> Tensor:
        return replace(self, kernel=kernel)._formula(x, y)

    def _formula(self, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        """With no branch on values, so that PyTorch can differentiate, map and compile it."""
        n, masses = x.shape[1], as_masses(weights)
        first, second = self._direction_weights(n, y.shape[1], masses)
        pair = self._plain(x, y, masses)
        if type(pair.kernel) is Linear:
            x, y = pair.rows(pair.x, pair.y)
            x_residual = ridge.residual_of_features(x, y, self.penalty)
            y_residual = ridge.residual_of_features(y, x, self.penalty)
        else:
            gram, of_x, of_y = pair.gram(), slice(None, n), slice(n, None)
            x_residual = ridge.residual_of_gram(gram, of_x, of_y, self.penalty)
            y_residual = ridge.residual_of_gram(gram, of_y, of_x, self.penalty)
        return root(first * x_residual + second * y_residual)

    def _fit(self, problem: Regression) -> Fit:
        return ridge.solve(problem, self.penalty)

    def _fit_gram(self, gram: Tensor, cross: Tensor, total: Tensor) -> Fit:
        trace = gram.shape[1] * float(gram.diagonal(dim1=1, dim2=2).max())
        if self.penalty > ridge.LEAST_PENALTY * trace:
            return ridge.solve_gram(gram, cross, total, self.penalty)
        return super()._fit_gram(gram, cross, total)


def _in_float64(x: Tensor, y: Tensor, *weights: Tensor) -> tuple[Tensor, Tensor, Masses | None]:
    return x.double(), y.double(), as_masses(tuple(one.double() for one in weights))
