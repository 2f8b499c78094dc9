"""Ridge regression with a given penalty: S = (K + λI)⁻¹C, the simplified MRD."""

from collections.abc import Callable

import torch
from torch import Tensor

from mrd._core.transforms import refused
from mrd.solvers.regression.problem import Fit, Regression, inner, squared_norm


def solve(problem: Regression, penalty: float) -> Fit:
    inverse = problem.shifted_inverse(penalty)
    coefficients = inverse * problem.cross()
    return _fit(coefficients, problem.residual(coefficients), -2 * penalty * inverse * coefficients)


def solve_gram(gram: Tensor, cross: Tensor, total: Tensor, penalty: float) -> Fit:
    """Ridge regression by Cholesky, for a penalty large enough to keep K + λI well conditioned."""
    shifted = gram.clone()
    shifted.diagonal(dim1=1, dim2=2).add_(penalty)
    coefficients, damped = _twice_solved(shifted, cross)
    residual = total - inner(torch.add(cross, coefficients, alpha=penalty), coefficients)
    return _fit(coefficients, residual, damped.mul_(-2 * penalty))


def _twice_solved(shifted: Tensor, cross: Tensor) -> tuple[Tensor, Tensor]:
    """S, and (K + λI)⁻¹S."""
    factor = torch.linalg.cholesky_ex(shifted, upper=True).L
    solver = _by_products if shifted.dtype == torch.float32 else _by_substitution
    solved = solver(factor)
    coefficients = solved(cross)
    return coefficients, solved(coefficients)


def _by_substitution(factor: Tensor) -> Callable[[Tensor], Tensor]:
    def solved(right: Tensor) -> Tensor:
        midway = torch.linalg.solve_triangular(factor.mT, right, upper=False)
        return torch.linalg.solve_triangular(factor, midway, upper=True, out=midway)

    return solved


def _by_products(factor: Tensor) -> Callable[[Tensor], Tensor]:
    """Quicker in float32. The inverse of the whole matrix would lose two more digits."""
    inverse = factor.new_zeros(factor.shape).mT  # LAPACK goes by columns
    inverse.diagonal(dim1=1, dim2=2).fill_(1)
    torch.linalg.solve_triangular(factor, inverse, upper=True, left=False, out=inverse)
    return lambda right: inverse.bmm(inverse.mT.bmm(right))


def solve_both(
    gram: Tensor, trace: float, penalty: float, weights: tuple[float, float], differentiate: bool
) -> tuple[float, Tensor | None]:
    """`mutual.on_gram` in the fewest calls, for one pair of sets of one size and one `trace`.

    Returns the weighted sum of both residuals, and a matrix whose symmetric part is that of its
    gradient in `gram`, over minus the mean weight. It takes the diagonal for a constant, and
    overwrites it.
    """
    n = gram.shape[0] // 2
    shape, own_strides, cross_strides = (
        (2, n, n),
        (2 * n * n + n, 2 * n, 1),
        (2 * n * n - n, 2 * n, 1),
    )
    gram.diagonal().add_(penalty)
    cross = gram.as_strided(shape, cross_strides, n)  # item 0 reconstructs y from x
    coefficients, net = _twice_solved(gram.as_strided(shape, own_strides), cross)
    gains = cross.add(coefficients, alpha=penalty).mul_(coefficients).sum((1, 2)).tolist()
    square = weights[1] * (trace - gains[0]) + weights[0] * (trace - gains[1])
    if not differentiate:
        return square, None
    torch.add(coefficients, net, alpha=2 * penalty, out=net)
    gradient = torch.empty_like(gram)
    gradient.as_strided(shape, own_strides).baddbmm_(net, coefficients.mT, beta=0, alpha=-1)
    torch.add(net, coefficients, out=gradient.as_strided(shape, cross_strides, n))
    if weights[0] != weights[1]:
        gradient[:n] *= 2 * weights[1] / sum(weights)
        gradient[n:] *= 2 * weights[0] / sum(weights)
    return square, gradient


def residual_of_gram(gram: Tensor, target: slice, source: slice, penalty: float) -> Tensor:
    """The residual alone, in plain PyTorch. `gram` covers both sets."""
    own, cross = gram[:, source, source], gram[:, source, target]
    identity = torch.eye(own.shape[1], dtype=gram.dtype, device=gram.device)
    factor, failed = torch.linalg.cholesky_ex(own + penalty * identity)
    half = torch.linalg.solve_triangular(factor, cross, upper=False)
    coefficients = torch.linalg.solve_triangular(factor.mT, half, upper=True)
    total = gram.diagonal(dim1=1, dim2=2)[:, target].sum(1)
    residual = total - squared_norm(half) - penalty * squared_norm(coefficients)
    return refused(failed != 0, "penalty is lost in the rounding of this kernel", residual)


def residual_of_features(target: Tensor, source: Tensor, penalty: float) -> Tensor:
    """The residual under the linear kernel, by QR, which does not square Y's condition number."""
    count, dim = source.shape[1:]
    size = min(count, dim)
    identity = torch.eye(size, dtype=source.dtype, device=source.device).expand(len(source), -1, -1)
    tall = source if count >= dim else source.mT
    basis = torch.linalg.qr(torch.cat([tall, penalty**0.5 * identity], 1)).Q
    top, bottom = basis[:, :-size], basis[:, -size:]
    if count >= dim:
        return squared_norm(target @ bottom @ bottom.mT)
    return squared_norm(target - target @ top @ top.mT)


def _fit(coefficients: Tensor, residual: Tensor, adjoint: Tensor) -> Fit:
    return Fit(
        coefficients, residual, residual, torch.ones_like(residual, dtype=torch.bool), adjoint
    )
