"""Both directions of a mutual regression, from kernel matrices or from features, with gradients."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from mrd._core.autograd import along_batch, wants_gradient, with_gradients
from mrd.solvers.low_rank import Summary, summarise
from mrd.solvers.problem import GRAM_RESOLUTION, Fit, Regression, from_features, from_gram

Weight = float | Tensor  # a number, or one for each pair of the batch
Weights = tuple[Weight, Weight]


class MutualFit(NamedTuple):
    square: Tensor  # the weighted sum of both squared residuals
    resolution: Tensor | float  # a square below this is rounding error
    fits: tuple[Fit, Fit]
    weights: Weights
    inputs: tuple[Tensor, ...]
    gradients: tuple[Tensor, ...]  # of `square` in each input; empty if none is wanted
    summaries: tuple[Summary, Summary] | None = None  # the bases that `fits` are in

    def value(self) -> Tensor:
        """The root of `square`, differentiable. At 0, where there is a kink, the gradient is 0."""
        value = self.square.masked_fill(self.square <= self.resolution, 0.0).sqrt_()
        inputs, gradients = self.inputs, self.gradients
        for weight, fit in zip(self.weights, self.fits, strict=True):
            if isinstance(weight, Tensor) and wants_gradient(weight):
                inputs, gradients = (*inputs, weight), (*gradients, fit.residual)
        if not gradients:
            return value
        factor = (0.5 / value).nan_to_num_(posinf=0.0)
        return with_gradients(value, inputs, gradients, factor)

    @torch.no_grad()
    def lower_square(self) -> Tensor:
        first, second = self.fits
        return self.weights[0] * first.lower_bound + self.weights[1] * second.lower_bound

    def coefficients(self, direction: int) -> Tensor:
        """Sᵀ at full size: 0 reconstructs x, and 1 reconstructs y."""
        matrix = self.fits[direction].coefficients
        if self.summaries is None:
            return matrix.mT.clone()
        target, source = self.summaries[direction], self.summaries[1 - direction]
        return target.spread(source.spread(matrix).mT)


def on_gram(
    solve: Callable[[Regression], Fit], gram: Tensor, n: int, weights: Weights
) -> MutualFit:
    """Fits both directions from the kernel matrix of x's n points and y's."""

    def fit_gram(*parts: Tensor) -> Fit:
        problem, basis = from_gram(*parts)
        return solve(problem).in_basis(basis)

    differentiate, x, y = wants_gradient(gram), slice(None, n), slice(n, None)
    with torch.inference_mode():
        diagonal = gram.diagonal(dim1=1, dim2=2)
        x_total, y_total = diagonal[:, x].sum(1), diagonal[:, y].sum(1)
        fits = _both(
            fit_gram,
            (gram[:, y, y], gram[:, y, x], x_total),
            (gram[:, x, x], gram[:, x, y], y_total),
        )
        square = weights[0] * fits[0].residual + weights[1] * fits[1].residual
        resolution = GRAM_RESOLUTION * (weights[0] * x_total + weights[1] * y_total)
        if not differentiate:
            return MutualFit(square, resolution, fits, weights, (), ())
        gradient = torch.empty_like(gram)
        for fit, weight, target, source in zip(fits, weights, (x, y), (y, x), strict=True):
            in_gram, in_cross = gram_gradients(fit)
            gradient[:, source, source] = along_batch(weight, gram) * in_gram
            gradient[:, source, target] = along_batch(weight, gram) * in_cross
        gradient.diagonal(dim1=1, dim2=2)[:, x].add_(along_batch(weights[0], diagonal))
        gradient.diagonal(dim1=1, dim2=2)[:, y].add_(along_batch(weights[1], diagonal))
        return MutualFit(square, resolution, fits, weights, (gram,), (gradient,))


def on_features(
    solve: Callable[[Regression], Fit], x: Tensor, y: Tensor, weights: Weights
) -> MutualFit:
    """The linear case, at a cost linear in the number of points."""
    differentiate = wants_gradient(x, y)
    with torch.inference_mode():
        summaries = short_x, short_y = summarise(x), summarise(y)
        x_rows, y_rows = short_x.rows(), short_y.rows()
        first = from_features(x_rows, short_y.scales, short_y.directions)
        second = from_features(y_rows, short_x.scales, short_x.directions)
        fits = _both(lambda *parts: solve(Regression(*parts)), first, second)
        square = weights[0] * fits[0].residual + weights[1] * fits[1].residual
        resolution = weights[0] * first.resolution + weights[1] * second.resolution
        if not differentiate:
            return MutualFit(square, resolution, fits, weights, (), (), summaries)
        x_as_target, y_as_source = _feature_gradients(fits[0], x_rows, y_rows, weights[0])
        y_as_target, x_as_source = _feature_gradients(fits[1], y_rows, x_rows, weights[1])
        gradients = (
            short_x.spread(x_as_target + x_as_source),
            short_y.spread(y_as_target + y_as_source),
        )
        return MutualFit(square, resolution, fits, weights, (x, y), gradients, summaries)


def _both(
    solve: Callable[..., Fit], first: tuple[Tensor, ...], second: tuple[Tensor, ...]
) -> tuple[Fit, Fit]:
    """Problems of one shape go in one batch: small solves are mostly the overhead of calls."""
    if any(a.shape != b.shape for a, b in zip(first, second, strict=True)):
        return solve(*first), solve(*second)
    fit = solve(*(torch.cat(pair) for pair in zip(first, second, strict=True)))
    parts = ((None, None) if part is None else part.chunk(2) for part in fit)
    of_x, other = map(Fit._make, zip(*parts, strict=True))
    return of_x, other


def gram_gradients(fit: Fit) -> tuple[Tensor, Tensor]:
    """The derivatives of the residual in K and in C."""
    coefficients = fit.coefficients
    if fit.adjoint is None:
        return coefficients @ coefficients.mT, -2 * coefficients
    net = coefficients - fit.adjoint
    return net @ coefficients.mT, torch.add(fit.adjoint, coefficients, alpha=-2)


def _feature_gradients(
    fit: Fit, target: Tensor, source: Tensor, weight: Weight
) -> tuple[Tensor, Tensor]:
    """The derivatives of one weighted residual in X and in Y."""
    error = target - fit.coefficients.mT @ source
    in_target, in_source = 2 * error, -2 * fit.coefficients @ error
    if fit.adjoint is not None:
        pulled = fit.adjoint.mT @ source
        in_target += pulled
        in_source += fit.adjoint @ error - fit.coefficients @ pulled
    return along_batch(weight, target) * in_target, along_batch(weight, source) * in_source
