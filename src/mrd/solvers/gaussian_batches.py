"""`mutual.on_gram` fused with a Gaussian kernel, for sets of one size: the case of a training step.

The values and gradients are those of the general path. Both directions stay stacked on a leading
axis, and the kernel's and the bandwidth's derivatives are in closed form, which is faster.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from mrd._core.derivatives import wants_gradient
from mrd._core.geometry import FARTHEST_SQUARE, SHARED_POINT
from mrd.kernels import Gaussian
from mrd.solvers.mutual import MutualFit, gram_gradients, halves
from mrd.solvers.regression import GRAM_RESOLUTION, Fit


def on_gaussian(
    solve: Callable[..., Fit], kernel: Gaussian, x: Tensor, y: Tensor, weights: tuple[float, float]
) -> MutualFit | None:
    """None if the points are too many bandwidths apart for distances from inner products."""
    differentiate = wants_gradient(x, y)
    with torch.inference_mode():
        batch, n, _ = x.shape
        # Axis 0 is the direction, and holds the set that reconstructs the other.
        points, origin = x.new_empty(2, *x.shape), x[:, :1]
        y_points, x_points = points
        torch.sub(y, origin, out=y_points)
        torch.sub(x, origin, out=x_points)
        own = points @ points.mT
        norms = own.diagonal(dim1=2, dim2=3)[..., None].clone()
        torch.add(norms.mT, own, alpha=-2, out=own).add_(norms)
        cross = torch.baddbmm(norms[0] + norms[1].mT, y_points, x_points.mT, alpha=-2)
        largest = norms.amax((0, 2))[..., None]

        if kernel.bandwidth == "mean":
            # A mask of floats is vectorised, where one of booleans is not.
            distances = cross.clone().gt_(SHARED_POINT * largest).mul_(cross).sqrt_()
            width = distances.mean((1, 2), keepdim=True)
        elif kernel.bandwidth == "pooled":
            width = (_total(own, cross.mul(2)) / (4 * n * (2 * n - 1))).sqrt_()
        else:
            width = torch.full_like(largest, float(kernel.bandwidth))
        rate = width.masked_fill_(width == 0, 1.0).pow(-2).mul_(-0.5 / kernel.scale**2)
        if float((largest * rate).min()) < -FARTHEST_SQUARE / 2:
            return None

        variances = kernel.mixture()
        own_gram, own_slope = _mixture(own.mul_(rate), variances)
        cross_gram, cross_slope = _mixture(cross.mul_(rate), variances)
        trace = float(n * len(variances))
        fit = solve(
            own_gram.flatten(0, 1),
            torch.cat([cross_gram, cross_gram.mT]),
            x.new_full((2 * batch,), trace),
        )
        fits = halves(fit)
        square = torch.add(weights[0] * fits[0].residual, fits[1].residual, alpha=weights[1])

        resolution = GRAM_RESOLUTION * trace * sum(weights)
        if not differentiate:
            return MutualFit(square, resolution, fits, weights, (), ())

        # These become the derivatives in the exponents, then in the points.
        in_own, in_cross = (part.view_as(own) for part in gram_gradients(fit))
        in_own *= own_slope
        if weights[0] != weights[1]:
            shares = x.new_tensor(weights).view(2, 1, 1, 1) / (sum(weights) / 2)
            in_own, in_cross = in_own * shares, in_cross * shares
        in_cross = (in_cross[0] + in_cross[1].mT).mul_(cross_slope)
        if isinstance(kernel.bandwidth, str) and not kernel.detach:
            # Widening the kernel by 1% shrinks every exponent by 2%.
            pull = _total(own.mul_(in_own), cross.mul_(in_cross)) / (rate * width)
            if kernel.bandwidth == "mean":
                in_cross -= (pull / distances).nan_to_num_(0.0, 0.0, 0.0).div_(n * n)
            else:
                pull /= width * (4 * n * (2 * n - 1))
                in_own -= pull
                in_cross -= 2 * pull
        gradient = _in_points(points, in_own, in_cross).mul_(rate * -sum(weights))
        return MutualFit(square, resolution, fits, weights, (y, x), gradient.unbind())


def _total(own: Tensor, cross: Tensor) -> Tensor:
    return own.sum((0, 2, 3)).add_(cross.sum((1, 2))).view(-1, 1, 1)


def _mixture(exponent: Tensor, variances: tuple[float, ...]) -> tuple[Tensor, Tensor]:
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


def _in_points(points: Tensor, in_own: Tensor, in_cross: Tensor) -> Tensor:
    """−½ of the gradient of Σ weight · ‖a − b‖², within each set and between them."""
    laplacian = in_own + in_own.mT
    degrees = torch.stack([in_cross.sum(2), in_cross.sum(1)]).add_(laplacian.sum(3))
    laplacian.diagonal(dim1=2, dim2=3).sub_(degrees)
    gradient = laplacian @ points
    gradient[0].baddbmm_(in_cross, points[1])
    gradient[1].baddbmm_(in_cross.mT, points[0])
    return gradient
