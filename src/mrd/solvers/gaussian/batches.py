"""A Gaussian kernel's matrix for one pair of sets, as in a training step, and its derivative.

The values and gradients are those of the general path. At these sizes each call to PyTorch costs
more than its arithmetic, so this makes few, and keeps single numbers in Python.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeGuard

import torch
from torch import Tensor

from mrd._core.derivatives import wants_gradient
from mrd._core.geometry import FARTHEST_SQUARE, shared_point
from mrd.kernels import Gaussian, Kernel, MultiGaussian
from mrd.solvers.regression import mutual
from mrd.solvers.regression.problem import Fit


class JointGram(NamedTuple):
    """The kernel matrix of x's n points followed by y's, with what its derivative needs."""

    kernel: Gaussian
    n: int
    points: Tensor  # centred
    exponent: Tensor  # rate · ‖a − b‖²
    rate: float
    width: float  # the bandwidth, before the kernel's scale
    distances: Tensor | None  # from x to y, if the bandwidth is their mean
    gram: Tensor
    slope: Tensor  # of `gram` in the exponent

    def pull_back(self, in_gram: Tensor, factor: float = 1.0) -> tuple[Tensor, ...]:
        """Turns a gradient in `gram`, which it overwrites, into `factor` times those in x and y."""
        n, count = self.n, self.points.shape[0]
        in_exponent = in_gram.mul_(self.slope)
        if isinstance(self.kernel.bandwidth, str) and not self.kernel.detach:
            # Widening the kernel by 1% shrinks every exponent by 2%.
            pull = float(in_exponent.view(-1).dot(self.exponent.view(-1))) / (
                self.rate * self.width
            )
            if self.distances is None:
                in_exponent -= pull / (2 * self.width * count * (count - 1))
            else:
                inverse = self.distances.reciprocal_().nan_to_num_(0.0, 0.0, 0.0)
                in_exponent[:n, n:].sub_(inverse, alpha=pull / (n * (count - n)))
        laplacian = torch.add(in_exponent, in_exponent.T, out=self.exponent)
        laplacian.diagonal().sub_(laplacian.sum(1))
        # With beta=0, the first argument gives only the shape.
        gradient = torch.addmm(
            self.points, laplacian, self.points, beta=0, alpha=-2 * self.rate * factor
        )
        return gradient.split_with_sizes([n, count - n])


def can_fuse(kernel: Kernel) -> TypeGuard[Gaussian]:
    if type(kernel) is not Gaussian and type(kernel) is not MultiGaussian:
        return False
    return not isinstance(kernel.bandwidth, Tensor) and kernel.bandwidth != "median"


def joint_gram(kernel: Gaussian, x: Tensor, y: Tensor) -> JointGram | None:
    """The matrix for two (points, dim) sets. None if they hold NaN or span too many widths."""
    n, distances = x.shape[0], None
    points = torch.cat([x, y]).sub_(x[0])
    count, products = points.shape[0], torch.mm(points, points.T)
    norms = products.diag()
    squares = torch.add(norms, products, alpha=-2, out=products).add_(norms.unsqueeze(1))
    largest = float(norms.max())
    if kernel.bandwidth == "mean":
        distances = torch.threshold(squares[:n, n:], shared_point(x.dtype) * largest, 0.0).sqrt_()
        width = float(distances.sum()) / (n * (count - n))
    elif kernel.bandwidth == "pooled":
        width = math.sqrt(max(0.0, float(squares.sum())) / (2 * count * (count - 1)))
    else:
        width = float(kernel.bandwidth)
    width = width or 1.0
    variance = (width * kernel.scale) ** 2
    if not largest < FARTHEST_SQUARE * variance:
        return None
    rate = -0.5 / variance
    exponent = squares.mul_(rate)
    gram, slope = mixture(exponent, kernel.mixture())
    return JointGram(kernel, n, points, exponent, rate, width, distances, gram, slope)


def on_gaussian(
    solve: Callable[..., Fit], kernel: Gaussian, x: Tensor, y: Tensor, weights: mutual.Weights
) -> mutual.MutualFit | None:
    """`mutual.on_gram` for a batch of one, with the gradient carried on to x and y."""
    differentiate = wants_gradient(x, y)
    with torch.inference_mode():
        if (joint := joint_gram(kernel, x[0], y[0])) is None:
            return None
        result = mutual.on_gram(solve, joint.gram[None], joint.n, weights, differentiate)
        if not differentiate:
            return result
        in_x, in_y = joint.pull_back(result.gradients[0][0])
        return result._replace(inputs=(x, y), gradients=(in_x[None], in_y[None]))


def mixture(exponent: Tensor, variances: tuple[float, ...]) -> tuple[Tensor, Tensor]:
    """The kernel's values, and their derivative in the exponent."""
    if variances == (1.0,):
        gram = exponent.exp()
        return gram, gram
    gram, slope = torch.zeros_like(exponent), torch.zeros_like(exponent)
    for variance in variances:
        term = (exponent / variance).exp_()
        gram += term
        slope.add_(term, alpha=1 / variance)
    return gram, slope
