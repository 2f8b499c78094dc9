"""What the three mutual regression distances share: everything but the constraint on S."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from mrd._core.autograd import can_read, is_eager, lifted, root, wants_gradient
from mrd._core.geometry import or_even, with_root_weights
from mrd._core.inputs import Masses, PointSet
from mrd._core.options import Share, check_positive
from mrd.distances.base import ConvergenceWarning, Solved, as_masses, fields
from mrd.kernels import (
    Gaussian,
    Kernel,
    Linear,
    WithWeights,
    check_kernel,
    is_gaussian,
    is_self_contained,
)
from mrd.solvers import low_rank, mutual
from mrd.solvers.cpu.gaussian import KernelFormula, Solver, by_hand
from mrd.solvers.problem import Fit, Regression

# Limits on the points of both sets together.
FEWEST_POINTS_FOR_LOW_RANK, MOST_POINTS_FOR_FULL_RANK = 512, 12_000
MOST_FACTOR_ENTRIES = 80_000_000


@dataclass(frozen=True, eq=False)
class Solution:
    """The outcome of a mutual regression. Each tensor has the inputs' batch shape.

    Attributes:
        value: the distance, differentiable.
        lower_bound: proven, up to rounding, to be at most the optimum. For both of MRD's solvers
            that optimum is the exact MRD. The simplified MRD has a closed form, so there it is
            the value.
        converged: whether the solver met its tolerance.
        kernel_error: 0 unless a low-rank factor stood in for the kernel matrix. For MRD and the
            tightened MRD, the returned coefficients attain, under the true kernel, a squared
            value between value² and value² + kernel_error.
    """

    value: Tensor
    lower_bound: Tensor
    converged: Tensor
    kernel_error: Tensor
    # Built on request, because n × m entries may not fit where the solve itself did.
    _x_from_y: Callable[[], Tensor] = field(repr=False)
    _y_from_x: Callable[[], Tensor] = field(repr=False)

    @property
    def x_from_y(self) -> Tensor:
        """(..., n, m), with x ≈ x_from_y @ y in feature space: the paper's S₁₂, transposed.

        Under weights, it relates the rows that are multiplied by the weights' roots.
        """
        return self._x_from_y()

    @property
    def y_from_x(self) -> Tensor:
        """(..., m, n), with y ≈ y_from_x @ x in feature space: the paper's S₂₁, transposed."""
        return self._y_from_x()


class PlainPair(NamedTuple):
    """Two sets without weights whose features, times `scales`, are those to be regressed."""

    kernel: Kernel
    x: Tensor
    y: Tensor
    scales: Tensor | None

    def gram(self) -> Tensor:
        if (count := self.x.shape[1] + self.y.shape[1]) > MOST_POINTS_FOR_FULL_RANK:
            raise ValueError(
                f"x and y have {count:,} points, over the {MOST_POINTS_FOR_FULL_RANK:,} that a "
                "full kernel matrix allows, and no factor of low rank is in reach. Raise "
                "rank_tolerance, widen the kernel or use fewer points."
            )
        gram = self.kernel.joint_gram(self.x, self.y)
        return gram if self.scales is None else gram * self.scales * self.scales.mT

    def rows(self, x_features: Tensor, y_features: Tensor) -> tuple[Tensor, Tensor]:
        if self.scales is None:
            return x_features, y_features
        return x_features * self.scales[:, :1], y_features * self.scales[:, -1:]


@dataclass(frozen=True)
class MutualRegression(Solved):
    """sqrt(w₁‖X − S₁₂ᵀY‖² + w₂‖Y − S₂₁ᵀX‖²), where a subclass chooses S₁₂ and S₂₁.

    X and Y hold the kernel's features of x's n points and y's m points as rows, and the norm is
    Frobenius's. In a `WeightedSet` each row is multiplied by the root of its point's weight, and n
    and m stand for the sums of the weights.

    Args:
        kernel: defines the features.
        weights: (w₁, w₂), not negative and summing to 1.
        reduction: "mean" divides X by √n and Y by √m, so the sets are compared as distributions.
            "sum" leaves them as they are, as in the paper, so the value also sees the sets' sizes.
            "per_point" is that with w₁ / n and w₂ / m as weights. Stored models may use it.
        rank_tolerance: large sets go through a low-rank factor of the kernel matrix where one
            exists, whose entries err by at most this share of the largest. See
            `Solution.kernel_error` for the effect on the value.
    """

    kernel: Kernel = Gaussian()
    _: KW_ONLY
    weights: tuple[float, float] = (0.5, 0.5)
    reduction: Literal["mean", "sum", "per_point"] = "mean"
    rank_tolerance: Share = 1e-12

    revision = 1
    _squares_its_kernel = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_kernel(self.kernel)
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
        return Solution(*self._solution(x, y))

    @abstractmethod
    def _fit(self, problem: Regression) -> Fit:
        """Solves one direction."""

    def _converged(self, result: mutual.MutualFit) -> Tensor:
        return result.fits[0].converged & result.fits[1].converged

    def _announce(self, rank: int, pairs: int) -> None:
        """Called before that many pairs are solved, whose larger set has at most that rank."""

    def _direction_weights(self, n: int, m: int, masses: Masses | None) -> mutual.Weights:
        if self.reduction != "per_point":
            return self.weights
        if masses is None:
            return self.weights[0] / n, self.weights[1] / m
        return self.weights[0] / masses[0].sum(1), self.weights[1] / masses[1].sum(1)

    def _residual_weights(self, n: int, m: int) -> tuple[float, float]:
        """The weights on the residuals of plain sets whose features are not scaled."""
        first, second = self.weights
        return self.weights if self.reduction == "sum" else (first / n, second / m)

    def _scales(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor | None:
        """What the reduction multiplies each point's features by, as (batch, n + m, 1)."""
        if self.reduction != "mean":
            return None
        totals = (side.sum(1, keepdim=True).expand_as(side) for side in or_even(masses, x, y))
        return torch.cat([*totals], 1).rsqrt()[..., None]

    def _without_weights(self, x: Tensor, y: Tensor, masses: Masses | None) -> PlainPair:
        scales = self._scales(x, y, masses)
        if masses is not None and type(self.kernel) is not Linear:
            return PlainPair(WithWeights(self.kernel), *WithWeights.attach(x, y, masses), scales)
        x, y = (x, y) if masses is None else with_root_weights(x, y, masses)
        return PlainPair(self.kernel, x, y, scales)

    def _lifted(self, x: Tensor, y: Tensor, masses: Masses | None, wanted: slice) -> tuple:
        if is_self_contained(self.kernel) or is_eager(x, y, *(masses or ())):
            return super()._lifted(x, y, masses, wanted)
        # A transform must see what the kernel does with any tensors of its own.
        return lifted(
            lambda gram, *weights: fields(self._on_gram(gram, x.shape[1], *weights))[wanted],
            self._without_weights(x, y, masses).gram(),
            *(masses or ()),
        )

    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> Solution:
        """On the features, where the kernel is linear or has a factor of low rank."""
        sizes = x.shape[1], y.shape[1]
        weights, pair = self._direction_weights(*sizes, masses), self._without_weights(x, y, masses)
        features, error = (pair.x, pair.y), x.new_zeros(len(x))
        if type(pair.kernel) is not Linear:
            if not (factor := self._low_rank_features(*pair[:3])):
                return self._on_gram(pair.gram(), sizes[0], *(masses or ()))
            # What the factor misses is orthogonal to what it keeps, and ‖S‖₂ ≤ 1.
            errors = factor.errors * (1 if pair.scales is None else pair.scales[..., 0].square())
            x_error, y_error = (part.sum(1).sqrt() for part in errors.split(sizes, 1))
            error = (weights[0] + weights[1]) * (x_error + y_error).square()
            features = factor.rows.split(sizes, 1)
        self._announce(min(max(sizes), features[0].shape[2]), len(x))
        result = mutual.on_features(self._fit, *pair.rows(*features), weights)
        return self._report(result, pair.scales, error.detach())

    def _on_gram(self, gram: Tensor, n: int, *weights: Tensor) -> Solution:
        m, masses = gram.shape[1] - n, as_masses(weights)
        self._announce(max(n, m), len(gram))
        result = mutual.on_gram(self._fit, gram, n, self._direction_weights(n, m, masses))
        scales = self._scales(gram[:, :n], gram[:, n:], masses)
        return self._report(result, scales, gram.new_zeros(len(gram)))

    def _with_pair_solver(
        self, solve: Solver, x: Tensor, y: Tensor, formula: KernelFormula | None = None
    ) -> Tensor | None:
        """For plain sets under a Gaussian kernel, unless a factor of low rank is likely."""
        kernel, count = self.kernel, x.shape[1] + y.shape[1]
        if not is_gaussian(kernel) or not can_read(x, y) or count > MOST_POINTS_FOR_FULL_RANK:
            return None
        # This solver is quick, so a low-rank factor beats it only on larger sets and at lower rank.
        useful = min(count // 8, low_rank.MOST_SAMPLED_POINTS)
        if count >= 1.5 * FEWEST_POINTS_FOR_LOW_RANK and not low_rank.is_hopeless(
            kernel, x.double(), y.double(), self.rank_tolerance, useful
        ):
            return None
        square = by_hand(solve, kernel, x, y, formula)
        return None if square is None else root(square)

    def _report(
        self, result: mutual.MutualFit, scales: Tensor | None, kernel_error: Tensor
    ) -> Solution:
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
        # The coefficients relate the scaled features, and users want the plain ones.
        y_over_x = 1.0 if scales is None else (scales[:, -1:] / scales[:, :1]).detach()
        return Solution(
            value,
            result.lower_square().clamp_min(0).sqrt().minimum(value.detach()),
            converged,
            kernel_error,
            lambda: result.coefficients(0) * y_over_x,
            lambda: result.coefficients(1) / y_over_x,
        )

    def _low_rank_features(self, kernel: Kernel, x: Tensor, y: Tensor) -> low_rank.Features | None:
        count = x.shape[1] + y.shape[1]
        if count < FEWEST_POINTS_FOR_LOW_RANK:
            return None
        max_rank = max(1, min(count // 4, MOST_FACTOR_ENTRIES // (count * len(x))))
        if low_rank.is_hopeless(kernel, x, y, self.rank_tolerance, max_rank):
            return None
        points = torch.cat(kernel.standardise(x, y), dim=1)
        single = points.detach()[:, :1]
        if wants_gradient(kernel.gram(single, single)):  # the factor would lose that gradient
            return None
        return low_rank.kernel_features(kernel, points, self.rank_tolerance, max_rank)
