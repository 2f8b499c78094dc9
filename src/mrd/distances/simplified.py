"""The simplified MRD (Qiao and Fan 2025, Definitions 3.8 and 3.12)."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import torch
from torch import Tensor

from mrd._core.derivatives import by_shortcut, root, wants_gradient, with_gradients
from mrd._core.inputs import Masses, check_choice, check_positive
from mrd._core.transforms import can_read, uncompiled
from mrd.distances import mutual
from mrd.distances.base import PRECISIONS, as_masses
from mrd.kernels import Gaussian, Linear, is_learnt
from mrd.solvers import ridge
from mrd.solvers.gaussian_batches import can_fuse, joint_gram
from mrd.solvers.regression import Fit, Regression

# The trace bounds the condition number. A penalty above this share of it keeps that modest.
LEAST_PENALTY = 1e-5


@dataclass(frozen=True)
class SimplifiedMRD(mutual.MutualRegression):
    """sqrt(w₁‖X − S₁₂ᵀY‖² / a + w₂‖Y − S₂₁ᵀX‖² / b) at the two ridge solutions.

    S₁₂ = (YYᵀ + λI)⁻¹YXᵀ and S₂₁ = (XXᵀ + λI)⁻¹XYᵀ, with λ = `penalty`, which is not added to the
    value. `MutualRegression` describes the other symbols and arguments. Ridge regression shrinks,
    so a set is at a positive distance from itself.

    Args:
        penalty: λ. At 0, the pseudo-inverse is used, and there are first derivatives only.
        precision: "float32" allows quicker arithmetic under a Gaussian kernel, for unweighted sets
            of up to 100,000 · λ points. The value and the gradient then err by under 1e-4 of their
            size, and typically by 1e-6 and 1e-5.
    """

    penalty: float = 0.1
    _: KW_ONLY
    precision: str = "float64"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self.penalty, "penalty", or_zero=True)
        check_choice(self.precision, "precision", PRECISIONS)

    @property
    def closed_form(self) -> bool:
        return self.penalty > 0

    @property
    def _working_type(self) -> torch.dtype:
        return PRECISIONS[self.precision]

    def _lifted(
        self, x: Tensor, y: Tensor, masses: Masses | None, outputs: int | None = 1
    ) -> tuple[Any, ...]:
        n, m, weights = x.shape[1], y.shape[1], masses or ()
        if outputs != 1 or not self.closed_form:
            return super()._lifted(*_in_float64(x, y, *weights), outputs)
        if x.dtype == torch.float32 and not self._bears_float32(max(n, m), masses):
            return self._lifted(*_in_float64(x, y, *weights))
        if can_read(x, y, *weights) and not is_learnt(self.kernel, x, y):
            return (self._quickly(x, y, *weights),)
        if n + m > mutual.MOST_POINTS_FOR_FULL_RANK and type(self.kernel) is not Linear:
            return super()._lifted(*_in_float64(x, y, *weights))  # only a factor can do it
        return (self._formula(x, y, *weights),)

    def _bears_float32(self, points: int, masses: Masses | None) -> bool:
        kernel = self.kernel
        return (
            masses is None
            and isinstance(kernel, Gaussian)
            and self._is_steady(points * len(kernel.mixture()))
        )

    def _is_steady(self, trace: float) -> bool:
        return self.penalty > LEAST_PENALTY * trace

    @uncompiled
    def _quickly(self, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        """By whichever solver suits the values."""
        n, kernel = x.shape[1], self.kernel
        is_small = n == y.shape[1] < mutual.FEWEST_POINTS_FOR_LOW_RANK / 2
        fuses = is_small and not weights and self._bears_float32(n, None)
        if fuses and can_fuse(kernel, x) and (value := self._fused(kernel, x, y)) is not None:
            return value

        def general(*inputs: Tensor) -> Tensor:
            return self._solve(*_in_float64(*inputs))[0]

        return by_shortcut(general, self._formula, x, y, *weights)

    def _fused(self, kernel: Gaussian, x: Tensor, y: Tensor) -> Tensor | None:
        differentiate, n = wants_gradient(x, y), x.shape[1]
        first, second = self._direction_weights(n, n, None)
        weights = float(first), float(second)
        with torch.inference_mode():
            if (joint := joint_gram(kernel, x, y)) is None:
                return None
            trace = n * len(kernel.mixture())
            square, in_gram = ridge.solve_both(
                joint.gram, trace, self.penalty, weights, differentiate
            )
            value = math.sqrt(max(square, 0.0))
            factor = sum(weights) / (-4 * value) if value else 0.0
            gradients = () if in_gram is None else joint.pull_back(in_gram, factor)
        result = x.new_full((1,), value)
        return (
            with_gradients(result, (x, y), gradients, None, self._formula) if gradients else result
        )

    def _formula(self, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        """With no branch on values, so that PyTorch can differentiate, map and compile it."""
        n, masses = x.shape[1], as_masses(weights)
        first, second = self._direction_weights(n, y.shape[1], masses)
        kernel, x, y = self._unweighted(x, y, masses)
        if type(kernel) is Linear:
            residuals = [
                ridge.residual_of_features(*pair, self.penalty) for pair in ((x, y), (y, x))
            ]
            return root(first * residuals[0] + second * residuals[1])
        mutual.check_full_rank(x, y)
        gram, of_x, of_y = kernel.joint_gram(x, y), slice(None, n), slice(n, None)
        x_residual = ridge.residual_of_gram(gram, of_x, of_y, self.penalty)
        y_residual = ridge.residual_of_gram(gram, of_y, of_x, self.penalty)
        return root(first * x_residual + second * y_residual)

    def _fit(self, problem: Regression) -> Fit:
        return ridge.solve(problem, self.penalty)

    def _fit_gram(self, gram: Tensor, cross: Tensor, total: Tensor) -> Fit:
        if self._is_steady(gram.shape[1] * float(gram.diagonal(dim1=1, dim2=2).max())):
            return ridge.solve_gram(gram, cross, total, self.penalty)
        return super()._fit_gram(gram, cross, total)


def _in_float64(x: Tensor, y: Tensor, *weights: Tensor) -> tuple[Tensor, Tensor, Masses | None]:
    return x.double(), y.double(), as_masses(tuple(one.double() for one in weights))
