"""What the three mutual regression distances share: everything but the constraint on S."""

import math
import warnings
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any

import torch
from torch import Tensor

from mrd._core.derivatives import root, wants_gradient
from mrd._core.geometry import with_root_weights
from mrd._core.inputs import (
    Masses,
    PointSet,
    check_choice,
    check_positive,
    check_share,
)
from mrd._core.transforms import is_eager, lifted
from mrd.distances.base import ConvergenceWarning, Solved, as_masses
from mrd.distances.solution import Solution
from mrd.kernels import Kernel, Linear, WithWeights, check_kernel, is_self_contained
from mrd.solvers.gaussian.batches import can_fuse, on_gaussian
from mrd.solvers.regression import low_rank, mutual
from mrd.solvers.regression.problem import Fit, Regression, from_gram

# Limits on the points of both sets together.
FEWEST_POINTS_FOR_LOW_RANK = 512
MOST_POINTS_FOR_FULL_RANK = 12_000
MOST_FACTOR_ENTRIES = 80_000_000


@dataclass(frozen=True)
class MutualRegression(Solved):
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

    def solve(self, x: PointSet, y: PointSet) -> Solution:
        """The distance with its lower bound, its convergence and its coefficient matrices."""
        value, lower_bound, converged, kernel_error, *coefficients = self._findings(x, y)
        return Solution(value, lower_bound(), converged, kernel_error(), *coefficients)

    @abstractmethod
    def _fit(self, problem: Regression) -> Fit:
        """Solves one direction."""

    def _fit_gram(self, gram: Tensor, cross: Tensor, total: Tensor) -> Fit:
        problem, basis = from_gram(gram, cross, total)
        return self._fit(problem).in_basis(basis)

    def _converged(self, result: mutual.MutualFit) -> Tensor:
        return result.fits[0].converged & result.fits[1].converged

    def _announce(self, rank: int, pairs: int) -> None:
        """Called before that many pairs are solved, whose larger set has at most that rank."""

    def _direction_weights(self, n: int, m: int, masses: Masses | None) -> mutual.Weights:
        """(w₁/a, w₂/b)."""
        if self.reduction == "sum":
            return self.weights
        if masses is None:
            return self.weights[0] / n, self.weights[1] / m
        return self.weights[0] / masses[0].sum(1), self.weights[1] / masses[1].sum(1)

    def _unweighted(
        self, x: Tensor, y: Tensor, masses: Masses | None
    ) -> tuple[Kernel, Tensor, Tensor]:
        """A kernel and two plain sets whose features are those of the weighted sets."""
        if masses is None:
            return self.kernel, x, y
        if type(self.kernel) is Linear:
            return self.kernel, *with_root_weights(x, y, masses)
        return WithWeights(self.kernel), *WithWeights.attach(x, y, masses)

    def _lifted(
        self, x: Tensor, y: Tensor, masses: Masses | None, outputs: int | None = 1
    ) -> tuple[Any, ...]:
        if is_self_contained(self.kernel) or is_eager(x, y, *(masses or ())):
            return super()._lifted(x, y, masses, outputs)
        # A transform must see what the kernel does with any tensors of its own.
        n, m = x.shape[1], y.shape[1]

        def solve(gram: Tensor, *weights: Tensor) -> tuple[Any, ...]:
            self._announce(max(n, m), len(gram))
            shares = self._direction_weights(n, m, as_masses(weights))
            return self._report(mutual.on_gram(self._fit_gram, gram, n, shares))[:outputs]

        check_full_rank(x, y)
        kernel, x, y = self._unweighted(x, y, masses)
        return lifted(solve, kernel.joint_gram(x, y), *(masses or ()))

    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> tuple[Any, ...]:
        n, m = x.shape[1], y.shape[1]
        weights = self._direction_weights(n, m, masses)
        kernel, x, y = self._unweighted(x, y, masses)
        if type(kernel) is Linear:
            self._announce(min(max(n, m), x.shape[2]), len(x))
            return self._report(mutual.on_features(self._fit, x, y, weights))
        if features := self._low_rank_features(kernel, x, y):
            self._announce(features.rows.shape[2], len(x))
            x_rows, y_rows = features.rows.split([n, m], dim=1)
            result = mutual.on_features(self._fit, x_rows, y_rows, weights)
            # What the factor misses is orthogonal to what it keeps, and ‖S‖₂ ≤ 1.
            x_error, y_error = (part.sum(1).sqrt() for part in features.errors.split([n, m], 1))
            return self._report(result, (weights[0] + weights[1]) * (x_error + y_error).square())
        check_full_rank(x, y)
        self._announce(max(n, m), len(x))
        fused = (
            len(x) == 1 and can_fuse(kernel) and on_gaussian(self._fit_gram, kernel, x, y, weights)
        )
        return self._report(
            fused or mutual.on_gram(self._fit_gram, kernel.joint_gram(x, y), n, weights)
        )

    def _report(
        self, result: mutual.MutualFit, kernel_error: Tensor | float = 0.0
    ) -> tuple[Any, ...]:
        """The fields of a `Solution`, most of them as functions, since a plain call needs none."""
        converged = self._converged(result)
        if not converged.all():
            lower, upper = result.lower_square(), result.square
            gap = float((1 - root(lower / upper))[~converged].max())
            warnings.warn(
                f"{type(self).__name__} did not converge on {int((~converged).sum())} of "
                f"{len(converged)} pairs, and is proven only to a relative gap of {gap:.1e}. "
                "For the exact solver, raise max_iterations or tolerance.",
                ConvergenceWarning,
                stacklevel=2,
            )
        value = result.value()
        return (
            value,
            lambda: root(result.lower_square()).minimum(value).detach(),
            converged,
            lambda: (kernel_error + torch.zeros_like(value)).detach(),
            lambda: result.coefficients(0),
            lambda: result.coefficients(1),
        )

    def _low_rank_features(self, kernel: Kernel, x: Tensor, y: Tensor) -> low_rank.Features | None:
        count = x.shape[1] + y.shape[1]
        if count < FEWEST_POINTS_FOR_LOW_RANK:
            return None
        points = torch.cat(kernel.standardise(x, y), dim=1)
        single = points.detach()[:, :1]
        if wants_gradient(kernel.gram(single, single)):  # the factor would lose that gradient
            return None
        max_rank = max(1, min(count // 4, MOST_FACTOR_ENTRIES // (count * len(x))))
        return low_rank.kernel_features(kernel, points, self.rank_tolerance, max_rank)


def check_full_rank(x: Tensor, y: Tensor) -> None:
    if (count := x.shape[1] + y.shape[1]) > MOST_POINTS_FOR_FULL_RANK:
        raise ValueError(
            f"x and y have {count:,} points, over the {MOST_POINTS_FOR_FULL_RANK:,} that a full "
            "kernel matrix allows, and no factor of low rank is in reach. Raise rank_tolerance, "
            "widen the kernel or use fewer points."
        )
