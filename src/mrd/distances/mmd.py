"""The maximum mean discrepancy (Gretton et al. 2012)."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import torch
from torch import Tensor

from mrd._core.derivatives import root, wants_gradient, with_gradients
from mrd._core.geometry import block_rows, centred
from mrd._core.inputs import Masses, check_flag
from mrd.distances.base import Distance
from mrd.kernels import Gaussian, Kernel, Linear, WithWeights, check_kernel
from mrd.solvers.regression import EPS, GRAM_RESOLUTION


@dataclass(frozen=True)
class MMD(Distance):
    """sqrt(max(0, M)), where M = mean k(xᵢ, xⱼ) + mean k(yᵢ, yⱼ) − 2 mean k(xᵢ, yⱼ).

    Args:
        kernel: k.
        unbiased: leave i = j out of the first two means. Each set then needs two points, and M
            can be negative.
        squared: return M itself, sign included.

    >>> float(MMD(Linear())([[0.0], [2.0]], [[4.0]]))  # the distance between the means
    3.0
    """

    kernel: Kernel = Gaussian()
    _: KW_ONLY
    unbiased: bool = False
    squared: bool = False

    def __post_init__(self) -> None:
        check_kernel(self.kernel)
        check_flag(self.unbiased, "unbiased")
        check_flag(self.squared, "squared")

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        for name, points in (("x", x), ("y", y)):
            if self.unbiased and points.shape[1] < 2:
                raise ValueError(f"{name} has one point, and the unbiased MMD needs two")
        if isinstance(self.kernel, Linear):
            # From the means directly: far from the origin, inner products would cancel.
            square = (x.mean(1) - y.mean(1)).square().sum(-1)
            if self.unbiased:
                square = square - x.var(1).sum(-1) / x.shape[1] - y.var(1).sum(-1) / y.shape[1]
            return (
                square
                if self.squared
                else root(square, floor=(64 * EPS * x.detach().abs().amax((1, 2))) ** 2)
            )
        x, y = self.kernel.standardise(x, y)
        traces = [self.kernel.diagonal(own).sum(1) if self.unbiased else 0.0 for own in (x, y)]
        return self._from_sums(self.kernel, x, y, (x.shape[1], y.shape[1]), traces)

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        for name, weights in zip("xy", masses, strict=True):
            if self.unbiased and weights.sum(1).min() <= 1:
                raise ValueError(f"the unbiased MMD needs {name}'s weights to sum to more than 1")
        if isinstance(self.kernel, Linear):
            x, y = centred(x, y)
        x, y = self.kernel.standardise(x, y, masses)
        traces = [
            (weights * self.kernel.diagonal(own)).sum(1) if self.unbiased else 0.0
            for own, weights in zip((x, y), masses, strict=True)
        ]
        kernel, sizes = WithWeights(self.kernel, 1), [weights.sum(1) for weights in masses]
        return self._from_sums(kernel, *kernel.attach(x, y, masses), sizes, traces)

    def _from_sums(
        self,
        kernel: Kernel,
        x: Tensor,
        y: Tensor,
        sizes: Sequence[Tensor | int],
        left_out: Sequence[Tensor | float],
    ) -> Tensor:
        x_within, y_within = (
            (_total(kernel, own, own) - trace) / (size * (size - int(self.unbiased)))
            for own, size, trace in zip((x, y), sizes, left_out, strict=True)
        )
        within = x_within + y_within
        square = within - 2 * _total(kernel, x, y) / (sizes[0] * sizes[1])
        if self.squared:
            return square if self.unbiased else square.clamp_min(0)
        return root(square, floor=GRAM_RESOLUTION / 2 * within.detach().abs())


def _total(kernel: Kernel, a: Tensor, b: Tensor) -> Tensor:
    """Σ k(aᵢ, bⱼ). Large sets go in blocks, each differentiated at once and then dropped."""
    step = block_rows(b)
    if a.shape[1] <= step:
        return kernel.gram(a, b).sum((1, 2))
    differentiate = wants_gradient(a, b)
    total, a_gradient, b_gradient = (
        a.new_zeros(len(a)),
        torch.zeros_like(a),
        torch.zeros_like(b),
    )
    for block, block_gradient in zip(a.split(step, 1), a_gradient.split(step, 1), strict=True):
        leaves = [points.detach().requires_grad_(differentiate) for points in (block, b)]
        part = kernel.gram(*leaves).sum((1, 2))
        total += part.detach()
        if differentiate:
            in_block, in_b = torch.autograd.grad(part.sum(), leaves)
            block_gradient += in_block
            b_gradient += in_b
    return with_gradients(total, (a, b), (a_gradient, b_gradient))
