"""Positive semidefinite kernels.

A kernel may adapt to the two sets that it compares. `standardise` applies that adaptation to the
points once; `gram` and `diagonal` are then fixed functions of standardised points.
"""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TypeGuard

import torch
from torch import Tensor

from mrd._core import bandwidths, geometry
from mrd._core.autograd import can_read, refused, root
from mrd._core.inputs import Masses, Points, as_pair
from mrd._core.options import check_choice, check_count, check_flag, check_positive

BANDWIDTH_RULES = ("trimmed", "mean", "median", "pooled")
# In float32, the exponent of a point this many squared bandwidths from the origin errs by 0.01.
FARTHEST_IN_FLOAT32 = 1e5
# Outside of these, the squares behind a rule's result would leave the range of their type.
SAFE_WIDTHS = {torch.float32: (1e-12, 1e12), torch.float64: (1e-100, 1e100)}
# This many bandwidths away, a Gaussian kernel is below 1e-4.
REACH = 4.3


class SaturationWarning(RuntimeWarning):
    """A kernel's fixed bandwidth is so narrow that no point of one set sees the other set."""


class Kernel(ABC):
    """Base class. A new kernel defines `gram`, and any parameters that it holds get gradients.

    Its methods take tensors of shape (batch, points, dim), in the distance's working precision.
    """

    def __call__(self, x: Points, y: Points) -> Tensor:
        """The matrix k(xᵢ, yⱼ), of shape (..., n, m)."""
        x, y, shape, dtype = as_pair(x, y)
        matrix = self.gram(*self.standardise(x, y))
        return matrix.reshape(*shape, *matrix.shape[1:]).to(dtype)

    def standardise(
        self, x: Tensor, y: Tensor, masses: Masses | None = None
    ) -> tuple[Tensor, Tensor]:
        """Both sets as `gram` should see them, such as in units of a bandwidth."""
        return x, y

    @abstractmethod
    def gram(self, a: Tensor, b: Tensor) -> Tensor:
        """k(aᵢ, bⱼ), of shape (batch, n, m)."""

    def joint_gram(self, x: Tensor, y: Tensor) -> Tensor:
        """The kernel matrix of x's points followed by y's, which need not be standardised."""
        points = torch.cat(self.standardise(x, y), dim=1)
        return self.gram(points, points)

    def diagonal(self, a: Tensor) -> Tensor:
        """k(aᵢ, aᵢ), of shape (batch, n)."""
        singles = a.flatten(0, 1)[:, None]
        return self.gram(singles, singles).view(a.shape[:2])


def check_kernel(kernel: object) -> None:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"kernel must be a kernel such as mrd.Gaussian(), not {kernel!r}")


def is_gaussian(kernel: Kernel) -> "TypeGuard[Gaussian]":
    """A subclass does not count, since it may differ."""
    return type(kernel) is Gaussian or type(kernel) is MultiGaussian


def is_self_contained(kernel: Kernel) -> bool:
    """Whether it is one of ours, with no tensor among its settings."""
    if type(kernel) is ClassConditional or type(kernel) is WithWeights:
        return is_self_contained(kernel.kernel)
    if is_gaussian(kernel):
        return not isinstance(kernel.bandwidth, Tensor)
    return type(kernel) is Linear or type(kernel) is Polynomial


def has_rule(kernel: object) -> bool:
    """Whether it takes its bandwidth from the sets, so that their scale does not matter."""
    return isinstance(kernel, Gaussian) and isinstance(kernel.bandwidth, str)


def warn_if_saturated(kernel: object, x: Tensor, y: Tensor) -> None:
    if not isinstance(kernel, Gaussian) or has_rule(kernel) or not can_read(x, y):
        return
    width = kernel.bandwidth
    if isinstance(width, Tensor) and not can_read(width):
        return
    width = abs(width.item() if isinstance(width, Tensor) else float(width))
    reach = REACH * width * kernel.scale * max(kernel.mixture()) ** 0.5
    # One pair of points settles it in most calls, and a few rows in nearly all the others.
    x, y = x.detach(), y.detach()
    if float(torch.dist(x[0, 0], y[0, 0])) < reach:
        return
    step = geometry.block_rows(y)
    if not any(torch.cdist(rows, y).min() < reach for rows in (x[:, :4], *x.split(step, 1))):
        warnings.warn(
            "The kernel is saturated: every point of x is over four bandwidths from every point "
            "of y. The distance then hardly depends on where the sets lie, and its gradient cannot "
            "bring them together. Widen the bandwidth, or let mrd.Gaussian() choose it.",
            SaturationWarning,
            stacklevel=5,
        )


def is_learnt(kernel: Kernel, x: Tensor, y: Tensor) -> bool:
    """Whether it holds a tensor that wants a gradient."""
    if is_self_contained(kernel) or not torch.is_grad_enabled():
        return False
    x, y = kernel.standardise(x.detach(), y.detach())
    return kernel.gram(x[:, :1], y[:, :1]).requires_grad


@dataclass(frozen=True)
class Linear(Kernel):
    """k(a, b) = a·b."""

    def gram(self, a: Tensor, b: Tensor) -> Tensor:
        return a @ b.mT


@dataclass(frozen=True)
class Polynomial(Kernel):
    """k(a, b) = (a·b + offset)^degree."""

    degree: int = 2
    offset: float = 1.0

    def __post_init__(self) -> None:
        check_count(self.degree, "degree")
        check_positive(self.offset, "offset", or_zero=True)

    def gram(self, a: Tensor, b: Tensor) -> Tensor:
        gram = (a @ b.mT + self.offset) ** self.degree
        # The solvers square these entries, and must stay within float64.
        largest = gram.detach().abs().amax((1, 2), keepdim=True).double()
        message = "x and y are too large for a polynomial of this degree: rescale them or lower it"
        return refused(largest > 1e100, message, gram)


@dataclass(frozen=True)
class Gaussian(Kernel):
    """k(a, b) = exp(−‖a − b‖² / (2σ²)), with σ = scale · bandwidth.

    Args:
        bandwidth: a number, a tensor of one number, which gets a gradient, or a rule applied to
            each pair of sets. "mean" is the mean distance from a point of one set to a point of
            the other. "trimmed" is that without any distances over six times a typical one, so that
            wild values in a third of the pairs have no say. "median" is the median of those
            distances, or their mean if that is 0. "pooled" is the standard deviation of both sets
            together, so that 2σ² is the mean squared distance between two of the points. Where a
            rule gives 0, all points coincide and σ does not matter.
        scale: a factor on the bandwidth.
        detach: treat a rule's result as a constant in gradients.
    """

    bandwidth: float | Tensor | str = "trimmed"
    scale: float = 1.0
    detach: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.bandwidth, str):
            check_choice(self.bandwidth, "bandwidth, if not a number,", BANDWIDTH_RULES)
        elif not isinstance(self.bandwidth, Tensor):
            check_positive(self.bandwidth, "bandwidth")
        elif self.bandwidth.numel() != 1:
            shape = tuple(self.bandwidth.shape)
            raise ValueError(f"a tensor as bandwidth must hold one number, not shape {shape}")
        elif can_read(self.bandwidth):
            check_positive(self.bandwidth.item(), "bandwidth")
        check_positive(self.scale, "scale")
        check_flag(self.detach, "detach")

    def standardise(
        self, x: Tensor, y: Tensor, masses: Masses | None = None
    ) -> tuple[Tensor, Tensor]:
        x, y = geometry.centred(x, y, masses)
        if isinstance(self.bandwidth, Tensor):
            width = self.bandwidth.reshape(()).to(x.dtype)
            width = (width.cpu() if x.is_cpu else width) * self.scale
            return x / width, y / width
        if not isinstance(self.bandwidth, str):
            return x / (self.bandwidth * self.scale), y / (self.bandwidth * self.scale)
        least, most = SAFE_WIDTHS[x.dtype]
        is_safe = can_read(x, y, *(masses or ()))
        if is_safe:
            width = self._by_rule(x, y, masses)
            is_safe = all(least < size < most for size in width.tolist())
        if not is_safe:
            x, y = geometry.in_unit_range(x, y)[0]
            width = self._by_rule(x, y, masses)
        width = width.detach() if self.detach else width
        inverse = (width.masked_fill(width == 0, 1.0) * self.scale).reciprocal().view(-1, 1, 1)
        return x * inverse, y * inverse

    def _by_rule(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        if self.bandwidth in ("mean", "trimmed"):
            return bandwidths.mean_distance(x, y, masses, trim=self.bandwidth == "trimmed")
        if self.bandwidth == "median":
            return bandwidths.median_distance(x, y, masses)
        return root(bandwidths.pooled_variance(x, y, masses))

    def gram(self, a: Tensor, b: Tensor) -> Tensor:
        exponent = _exponent(a, b)
        if self.mixture() == (1.0,):
            return exponent.exp_()
        first, *others = ((exponent / variance).exp_() for variance in self.mixture())
        return sum(others, first)

    def mixture(self) -> tuple[float, ...]:
        """The c of each term exp(−‖a − b‖² / (2cσ²))."""
        return (1.0,)


@dataclass(frozen=True)
class MultiGaussian(Gaussian):
    """k(a, b) = Σ over c in `variances` of exp(−‖a − b‖² / (2cσ²)), with σ as in `Gaussian`.

    The defaults are the five-kernel mixture of Deep Adaptation Networks (Long et al. 2015).
    """

    bandwidth: float | Tensor | str = "pooled"
    variances: tuple[float, ...] = (0.25, 0.5, 1.0, 2.0, 4.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            object.__setattr__(self, "variances", tuple(self.variances))
        except TypeError:
            raise TypeError(f"variances must be a list, not {self.variances!r}") from None
        if not self.variances:
            raise ValueError("variances must hold at least one number")
        for variance in self.variances:
            check_positive(variance, "each of variances")

    def mixture(self) -> tuple[float, ...]:
        return self.variances


@dataclass(frozen=True)
class ClassConditional(Kernel):
    """k((a, p), (b, q)) = kernel(a, b) · p·q, so that only points of one class resemble each other.

    Each point's last `classes` coordinates are its class probabilities: one-hot for a known label,
    or a classifier's prediction. A bandwidth rule sees only the other coordinates.
    """

    kernel: Kernel
    classes: int

    def __post_init__(self) -> None:
        check_kernel(self.kernel)
        check_count(self.classes, "classes")

    def standardise(
        self, x: Tensor, y: Tensor, masses: Masses | None = None
    ) -> tuple[Tensor, Tensor]:
        if x.shape[-1] <= self.classes:
            raise ValueError(
                f"x and y have {x.shape[-1]} coordinates, too few to hold features and then "
                f"{self.classes} class probabilities"
            )
        (x, p), (y, q) = self._split(x), self._split(y)
        x, y = self.kernel.standardise(x, y, masses)
        return torch.cat([x, p], -1), torch.cat([y, q], -1)

    def gram(self, a: Tensor, b: Tensor) -> Tensor:
        (a, p), (b, q) = self._split(a), self._split(b)
        return self.kernel.gram(a, b) * (p @ q.mT)

    def _split(self, points: Tensor) -> tuple[Tensor, Tensor]:
        return points[..., : -self.classes], points[..., -self.classes :]


@dataclass(frozen=True)
class WithWeights(Kernel):
    """k((a, v), (b, w)) = kernel(a, b) · √(vw), for points that `attach` has extended."""

    kernel: Kernel

    @staticmethod
    def attach(x: Tensor, y: Tensor, masses: Masses) -> tuple[Tensor, Tensor]:
        return torch.cat([x, masses[0][..., None]], -1), torch.cat([y, masses[1][..., None]], -1)

    def standardise(
        self, x: Tensor, y: Tensor, masses: Masses | None = None
    ) -> tuple[Tensor, Tensor]:
        masses = x[..., -1], y[..., -1]
        return self.attach(*self.kernel.standardise(x[..., :-1], y[..., :-1], masses), masses)

    def gram(self, a: Tensor, b: Tensor) -> Tensor:
        v, w = (root(points[..., -1:]) for points in (a, b))
        return self.kernel.gram(a[..., :-1], b[..., :-1]) * v * w.mT


def _exponent(a: Tensor, b: Tensor) -> Tensor:
    """−½‖aᵢ − bⱼ‖², as one matrix product unless that would lose too many digits."""
    a_norms = a.square().sum(-1, keepdim=True)
    b_norms = a_norms if b is a else b.square().sum(-1, keepdim=True)
    farthest = b_norms.detach().amax(1, keepdim=True)
    if can_read(a, b):
        is_near = float(farthest.max()) <= geometry.FARTHEST_SQUARE
    elif is_near := a.dtype == torch.float32:  # chosen for speed, so it has a limit instead
        b_norms = refused(farthest > FARTHEST_IN_FLOAT32, "too far for float32", b_norms)
    if not is_near:
        return geometry.squared_distances(a, b) * -0.5
    return torch.baddbmm(a_norms + b_norms.mT, a, b.mT, beta=-0.5)
