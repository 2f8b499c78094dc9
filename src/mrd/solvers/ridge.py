"""Ridge regression with a given penalty: S = (K + λI)⁻¹C, the simplified MRD."""

import torch
from torch import Tensor

from mrd._core.autograd import refused
from mrd.kernels import Gaussian, Kernel
from mrd.solvers.problem import Fit, Regression, squared_norm

# The trace bounds the condition number. A penalty above this share of it keeps that modest.
LEAST_PENALTY = 1e-5
LOST_PENALTY = "penalty is lost in the rounding of this kernel: raise it, or rescale x and y"


def solve(problem: Regression, penalty: float) -> Fit:
    inverse = problem.shifted_inverse(penalty)
    coefficients = inverse * problem.cross()
    residual, adjoint = problem.residual(coefficients), -2 * penalty * inverse * coefficients
    return Fit(coefficients, residual, residual, torch.ones_like(residual).bool(), adjoint)


def bears_float32(kernel: Kernel, penalty: float) -> bool:
    """Whether a Gaussian kernel's ridge regression is steady in float32, at a penalty per point."""
    return isinstance(kernel, Gaussian) and penalty > LEAST_PENALTY * len(kernel.mixture())


def residual_of_gram(gram: Tensor, target: slice, source: slice, penalty: float) -> Tensor:
    """The residual alone, in plain PyTorch. `gram` covers both sets."""
    own, cross = gram[:, source, source], gram[:, source, target]
    identity = torch.eye(own.shape[1], dtype=gram.dtype, device=gram.device)
    factor, failed = torch.linalg.cholesky_ex(own + penalty * identity)
    half = torch.linalg.solve_triangular(factor, cross, upper=False)
    coefficients = torch.linalg.solve_triangular(factor.mT, half, upper=True)
    total = gram.diagonal(dim1=1, dim2=2)[:, target].sum(1)
    residual = total - squared_norm(half) - penalty * squared_norm(coefficients)
    return refused(failed != 0, LOST_PENALTY, residual)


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
