"""The simplified MRD (Qiao and Fan 2025, Definitions 3.8 and 3.12)."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

import torch
from torch import Tensor

from mrd._core.autograd import by_shortcut, can_read, root
from mrd._core.inputs import Masses
from mrd._core.options import PositiveOrZero
from mrd.distances import mutual
from mrd.distances.base import PRECISIONS, Precision, Route, as_masses
from mrd.kernels import Linear, is_learnt
from mrd.solvers import ridge
from mrd.solvers.cpu import ridge_pair
from mrd.solvers.problem import Fit, Regression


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

    penalty: PositiveOrZero = None  # type: ignore[assignment]  # It is a number once this is built.
    _: KW_ONLY
    precision: Precision = "float64"

    def __post_init__(self) -> None:
        if self.penalty is None:
            object.__setattr__(self, "penalty", 0.01 if self.reduction == "mean" else 0.1)
        super().__post_init__()

    @property
    def closed_form(self) -> bool:
        return self.penalty > 0

    @property
    def _working_type(self) -> torch.dtype:
        is_safe = ridge.bears_float32(self.kernel, self.penalty)
        return PRECISIONS[self.precision] if is_safe else torch.float64

    def _routes(self) -> tuple[Route, ...]:
        if not self.closed_form:
            return (self._by_solver,)
        return self._by_hand, self._by_solver_where_it_can, self._by_formula

    def _by_hand(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor | None:
        n, m = x.shape[1], y.shape[1]
        if masses or not can_read(x, y) or not self._is_steady(max(n, m), None):
            return None
        sizes = (m, n) if self.reduction == "mean" else (1, 1)
        penalties = self.penalty * sizes[0], self.penalty * sizes[1]
        weights = self._residual_weights(n, m)
        solve = partial(ridge_pair.simplified, weights=weights, penalties=penalties)
        return self._with_pair_solver(
            solve, x, y, lambda kernel, *sets: replace(self, kernel=kernel)._square(*sets)
        )

    def _by_solver_where_it_can(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor | None:
        """The solver bears any penalty and size, but has neither second derivatives nor speed on a
        GPU. So the formula gives those, up to the size that only a factor of low rank can take."""
        inputs = [tensor.double() for tensor in (x, y, *(masses or ()))]
        if can_read(*inputs) and not is_learnt(self.kernel, x, y):
            return by_shortcut(
                lambda x, y, *weights: self._solve(x, y, as_masses(weights)).value,
                lambda *inputs: root(self._square(*inputs)),
                *inputs,
            )
        if x.shape[1] + y.shape[1] <= mutual.MOST_POINTS_FOR_FULL_RANK or self.kernel == Linear():
            return None
        return self._by_solver(inputs[0], inputs[1], as_masses(tuple(inputs[2:])))

    def _by_formula(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        dtype = x.dtype if self._is_steady(max(x.shape[1], y.shape[1]), masses) else torch.float64
        return root(self._square(*(tensor.to(dtype) for tensor in (x, y, *(masses or ())))))

    def _is_steady(self, points: int, masses: Masses | None) -> bool:
        """Whether the penalty is known to keep a Gaussian kernel's matrix well conditioned."""
        if self.reduction == "mean":
            return ridge.bears_float32(self.kernel, self.penalty)
        return masses is None and ridge.bears_float32(self.kernel, self.penalty / points)

    def _square(self, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        """With no branch on values, so that PyTorch can differentiate, map and compile it."""
        n, masses = x.shape[1], as_masses(weights)
        first, second = self._direction_weights(n, y.shape[1], masses)
        pair = self._without_weights(x, y, masses)
        if type(pair.kernel) is Linear:
            x, y = pair.rows(pair.x, pair.y)
            x_residual = ridge.residual_of_features(x, y, self.penalty)
            y_residual = ridge.residual_of_features(y, x, self.penalty)
        else:
            gram, of_x, of_y = pair.gram(), slice(None, n), slice(n, None)
            x_residual = ridge.residual_of_gram(gram, of_x, of_y, self.penalty)
            y_residual = ridge.residual_of_gram(gram, of_y, of_x, self.penalty)
        return first * x_residual + second * y_residual

    def _fit(self, problem: Regression) -> Fit:
        return ridge.solve(problem, self.penalty)
