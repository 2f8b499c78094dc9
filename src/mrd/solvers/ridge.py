"""Ridge regression with a given penalty: S = (K + λI)⁻¹C, the simplified MRD."""

import torch
from torch import Tensor

from mrd._core.transforms import refused
from mrd.solvers.regression import Fit, Regression, inner, squared_norm


def solve(problem: Regression, penalty: float) -> Fit:
    inverse = problem.shifted_inverse(penalty)
    coefficients = inverse * problem.cross()
    return _fit(coefficients, problem.residual(coefficients), -2 * penalty * inverse * coefficients)


def solve_gram(gram: Tensor, cross: Tensor, total: Tensor, penalty: float) -> Fit:
    """The same by Cholesky, for a penalty large enough to keep K + λI well conditioned."""
    coefficients, damped = _twice_solved(gram, cross, penalty)
    residual = total - inner(torch.add(cross, coefficients, alpha=penalty), coefficients)
    return _fit(coefficients, residual, damped.mul_(-2 * penalty))


def _twice_solved(gram: Tensor, cross: Tensor, penalty: float) -> tuple[Tensor, Tensor]:
    """S, and (K + λI)⁻¹S."""
    shifted = gram.clone()
    shifted.diagonal(dim1=1, dim2=2).add_(penalty)
    # LAPACK goes by columns, so the transpose of a symmetric matrix is quicker to hand over.
    factor = torch.linalg.cholesky_ex(shifted.mT).L
    coefficients = torch.cholesky_solve(cross, factor)
    return coefficients, torch.cholesky_solve(coefficients, factor)


def solve_both(
    gram: Tensor, penalty: float, weights: tuple[float, float], differentiate: bool
) -> tuple[float, Tensor | None]:
    """`mutual.on_gram` in the fewest calls, for one pair of sets of one size.

    Returns the weighted sum of both residuals, and its gradient in `gram` over the mean weight.
    The diagonal of `gram` must be one number, which is taken for a constant.
    """
    n = len(gram) // 2

    def blocks(matrix: Tensor) -> tuple[Tensor, Tensor]:
        own = matrix.as_strided((2, n, n), (2 * n * n + n, 2 * n, 1))
        return own, matrix.as_strided((2, n, n), (2 * n * n - n, 2 * n, 1), n)

    # Item 0 reconstructs y from x. C and S are held as their transposes, which suits LAPACK.
    own, cross = blocks(gram)
    cross = cross.flip(0)
    coefficients, damped = (one.mT for one in _twice_solved(own, cross.mT, penalty))
    gains = cross.add_(coefficients, alpha=penalty).mul_(coefficients).sum((1, 2)).tolist()
    trace = n * float(gram[0, 0])
    square = weights[1] * (trace - gains[0]) + weights[0] * (trace - gains[1])
    if not differentiate:
        return square, None
    net = torch.add(coefficients, damped, alpha=2 * penalty, out=damped)
    gradient = torch.empty_like(gram)
    blocks(gradient)[0].copy_(torch.bmm(net.mT, coefficients, out=cross))
    torch.sub(net.neg_(), coefficients, out=net)
    gradient[n:, :n], gradient[:n, n:] = net
    if weights[0] != weights[1]:
        gradient[:, :n] *= 2 * weights[1] / sum(weights)
        gradient[:, n:] *= 2 * weights[0] / sum(weights)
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
    """The same for the linear kernel. QR of Y above √λ·I does not square Y's condition number."""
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
