"""The simplified MRD (Qiao and Fan 2025, Definitions 3.8 and 3.12)."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import torch
from torch import Tensor

from mrd._core.derivatives import by_shortcut, root, wants_gradient, with_gradients
from mrd._core.inputs import Masses, PointSet, check_choice, check_positive
from mrd._core.transforms import can_read, uncompiled
from mrd.distances import mutual
from mrd.distances.base import PRECISIONS, as_masses
from mrd.kernels import Gaussian, Linear, is_learnt
from mrd.solvers.gaussian.batches import can_fuse, joint_gram
from mrd.solvers.regression import ridge
from mrd.solvers.regression.problem import Fit, Regression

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
            of under 100,000 · λ points. An eager call on the CPU uses it for two tensors of one
            shape (n, dim), with n < 256. The value and the gradient err by about 1e-5 of their
            size, and by 2e-4 for many points in one or two dimensions.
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
            return (self._by_solver(x, y, *weights),)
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
    def _by_solver(self, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        """By whichever solver suits the values."""

        def general(*inputs: Tensor) -> Tensor:
            return self._solve(*_in_float64(*inputs))[0]

        return by_shortcut(general, self._formula, x, y, *weights)

    def _between(self, x: PointSet, y: PointSet) -> Tensor:
        """A training step goes straight to `_fused`, since checks and views cost a sixth of it."""
        kernel = self.kernel
        if type(self) is SimplifiedMRD and isinstance(x, Tensor) and isinstance(y, Tensor):
            is_step = can_read(x, y) and y.is_cpu and self._is_step(x, y)
            if is_step and can_fuse(kernel) and (value := self._fused(kernel, x, y)) is not None:
                return value
        return super()._between(x, y)

    def _is_step(self, x: Tensor, y: Tensor) -> bool:
        """Whether they are two small floating sets of one shape, which the penalty steadies."""
        if not (x.layout == y.layout == torch.strided and x.ndim == 2 and x.shape == y.shape):
            return False
        is_small = x.numel() > 0 and 2 * x.shape[0] < mutual.FEWEST_POINTS_FOR_LOW_RANK
        is_floating = x.dtype == y.dtype and x.is_floating_point()
        return is_small and is_floating and self._bears_float32(x.shape[0], None)

    @uncompiled
    def _fused(self, kernel: Gaussian, x: Tensor, y: Tensor) -> Tensor | None:
        """None where `joint_gram` gives that, as it does for NaN."""
        differentiate, n, working = wants_gradient(x, y), x.shape[0], self._working_type
        first, second = self._direction_weights(n, n, None)
        weights = float(first), float(second)
        with torch.inference_mode(), self._own_precision(x):
            if (joint := joint_gram(kernel, x.to(working), y.to(working))) is None:
                return None
            trace = n * len(kernel.mixture())
            square, in_gram = ridge.solve_both(
                joint.gram, trace, self.penalty, weights, differentiate
            )
            value = math.sqrt(max(square, 0.0))
            factor = sum(weights) / (-4 * value) if value else 0.0
            gradients = () if in_gram is None else joint.pull_back(in_gram, factor)

        def formula(x: Tensor, y: Tensor) -> Tensor:
            return self._formula(x[None].double(), y[None].double())[0].to(x.dtype)

        result = x.new_full((), value)
        return with_gradients(result, (x, y), gradients, None, formula) if gradients else result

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
