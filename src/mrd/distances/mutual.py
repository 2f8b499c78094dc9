"""What the three mutual regression distances share: everything but the constraint on S."""

import math
import warnings
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass

import torch
from torch import Tensor

from mrd._core.derivatives import root
from mrd._core.geometry import with_root_weights
from mrd._core.inputs import (
    Masses,
    PointSet,
    as_weighted_pair,
    check_choice,
    check_positive,
    check_share,
)
from mrd.distances.base import ConvergenceWarning, Distance
from mrd.distances.solution import Solution
from mrd.kernels import Gaussian, Kernel, Linear, MultiGaussian, WithWeights, check_kernel
from mrd.solvers import low_rank, mutual
from mrd.solvers.gaussian_batches import on_gaussian
from mrd.solvers.regression import Fit, Regression, from_gram

# Limits on the points of both sets together.
FEWEST_POINTS_FOR_LOW_RANK = 512
MOST_POINTS_FOR_FULL_RANK = 12_000
MOST_FACTOR_ENTRIES = 80_000_000


@dataclass(frozen=True)
class MutualRegression(Distance):
    """sqrt(w₁‖X − S₁₂ᵀY‖² / a + w₂‖Y − S₂₁ᵀX‖² / b), where a subclass chooses S₁₂ and S₂₁.

    X and Y hold the kernel's features of x's n points and y's m points as rows, and the norm is
    Frobenius's. In a `WeightedSet` each row is multiplied by the root of its point's weight, and n
    and m stand for the sums of the weights.

    Args:
        kernel: defines the features.
        weights: (w₁, w₂), not negative and summing to 1.
        reduction: "sum" sets a = b = 1, as in the paper. "mean" sets a = n and b = m.
        rank_tolerance: large sets go through a low-rank factor of the kernel matrix where one
            exists, whose entries err by at most this share of the largest. See
            `Solution.kernel_error` for the effect on the value.
    """

    kernel: Kernel = Linear()
    _: KW_ONLY
    weights: tuple[float, float] = (0.5, 0.5)
    reduction: str = "sum"
    rank_tolerance: float = 1e-12

    def __post_init__(self) -> None:
        check_kernel(self.kernel)
        check_choice(self.reduction, "reduction", ("sum", "mean"))
        check_share(self.rank_tolerance, "rank_tolerance")
        try:
            first, second = self.weights
        except (TypeError, ValueError):
            raise TypeError(f"weights must be two numbers, not {self.weights!r}") from None
        for weight in (first, second):
            check_positive(weight, "each of weights", or_zero=True)
        if not math.isclose(first + second, 1, rel_tol=1e-6):
            raise ValueError(f"weights must sum to 1, not {self.weights!r}")
        object.__setattr__(self, "weights", (float(first), float(second)))

    @property
    def symmetric(self) -> bool:
        return self.weights[0] == self.weights[1]

    def _direction_weights(self, x: Tensor, y: Tensor, masses: Masses | None) -> mutual.Weights:
        """(w₁/a, w₂/b)."""
        if self.reduction == "sum":
            return self.weights
        if masses is None:
            return self.weights[0] / x.shape[1], self.weights[1] / y.shape[1]
        return self.weights[0] / masses[0].sum(1), self.weights[1] / masses[1].sum(1)

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        return self._regress(x, y, None)[0].value()

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        return self._regress(x, y, masses)[0].value()

    def solve(self, x: PointSet, y: PointSet) -> Solution:
        """The distance with its lower bound, its convergence and its coefficient matrices."""
        x, y, masses, shape, dtype = as_weighted_pair(x, y)
        result, converged, kernel_error = self._regress(x, y, masses)
        value = result.value()
        lower_bound = root(result.lower_square()).minimum(value.detach())

        def restore(tensor: Tensor) -> Tensor:
            return tensor.reshape((*shape, *tensor.shape[1:])).to(dtype)

        return Solution(
            restore(value),
            restore(lower_bound),
            converged.reshape(shape),
            restore(kernel_error + torch.zeros_like(lower_bound)),
            lambda: restore(result.coefficients(0)),
            lambda: restore(result.coefficients(1)),
        )

    @abstractmethod
    def _fit(self, problem: Regression) -> Fit:
        """Solves one direction."""

    def _fit_gram(self, gram: Tensor, cross: Tensor, total: Tensor) -> Fit:
        problem, basis = from_gram(gram, cross, total)
        return self._fit(problem).in_basis(basis)

    def _converged(self, result: mutual.MutualFit) -> Tensor:
        return result.fits[0].converged & result.fits[1].converged

    def _regress(
        self, x: Tensor, y: Tensor, masses: Masses | None
    ) -> tuple[mutual.MutualFit, Tensor, Tensor | float]:
        n, m = x.shape[1], y.shape[1]
        weights, kernel = self._direction_weights(x, y, masses), self.kernel
        if masses is not None and type(kernel) is Linear:
            x, y = with_root_weights(x, y, masses)
        elif masses is not None:
            kernel, (x, y) = WithWeights(kernel, 0.5), WithWeights.attach(x, y, masses)
        kernel_error: Tensor | float = 0.0
        if type(kernel) is Linear:
            result = mutual.on_features(self._fit, x, y, weights)
        elif features := self._low_rank_features(kernel, x, y):
            x_rows, y_rows = features.rows.split([n, m], dim=1)
            result = mutual.on_features(self._fit, x_rows, y_rows, weights)
            # What the factor misses is orthogonal to what it keeps, and ‖S‖₂ ≤ 1.
            x_error, y_error = (part.sum(1).sqrt() for part in features.errors.split([n, m], 1))
            kernel_error = (weights[0] + weights[1]) * (x_error + y_error).square()
        else:
            result = self._on_kernel_matrices(kernel, x, y, weights)
        converged = self._converged(result)
        if not converged.all():
            lower, upper = result.lower_square(), result.square
            gap = float((1 - root(lower / upper))[~converged].max())
            warnings.warn(
                f"{type(self).__name__} did not converge on {int((~converged).sum())} of "
                f"{len(x)} pairs, and is proven only to a relative gap of {gap:.1e}. "
                "For the exact solver, raise max_iterations or tolerance.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return result, converged, kernel_error

    def _on_kernel_matrices(
        self, kernel: Kernel, x: Tensor, y: Tensor, weights: mutual.Weights
    ) -> mutual.MutualFit:
        fused = None
        if x.shape == y.shape and (type(kernel) is Gaussian or type(kernel) is MultiGaussian):
            fused = on_gaussian(
                self._fit_gram, kernel, x, y, (float(weights[0]), float(weights[1]))
            )
        return fused or mutual.on_gram(self._fit_gram, kernel.joint_gram(x, y), x.shape[1], weights)

    def _low_rank_features(self, kernel: Kernel, x: Tensor, y: Tensor) -> low_rank.Features | None:
        count = x.shape[1] + y.shape[1]
        if count < FEWEST_POINTS_FOR_LOW_RANK:
            return None
        points = torch.cat(kernel.standardise(x, y), dim=1)
        max_rank = max(1, min(count // 4, MOST_FACTOR_ENTRIES // (count * len(x))))
        features = low_rank.kernel_features(kernel, points, self.rank_tolerance, max_rank)
        if features is None and count > MOST_POINTS_FOR_FULL_RANK:
            raise ValueError(
                f"x and y have {count:,} points, over the {MOST_POINTS_FOR_FULL_RANK:,} that a "
                f"full kernel matrix allows, and no factor of rank {max_rank:,} is in reach. "
                "Raise rank_tolerance, widen the kernel or use fewer points."
            )
        return features
