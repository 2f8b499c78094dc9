"""Ridge solutions S(λ) with the smallest λ ≥ 0 that brings them into a ball.

In the Frobenius ball that is the optimum (Theorem E.1), and so the tightened MRD. In the spectral
ball it is Algorithm 1. The paper bisects. We reach the same λ from below: take the top right
singular vector v of S(λ), raise λ towards ‖S(λ)v‖ = 1, and repeat. Since ‖S‖₂ ≥ ‖Sv‖, no step
passes the answer.
"""

import torch
from torch import Tensor

from mrd.solvers.problem import TINY, Fit, Regression, inner, squared_norm

MAX_STEPS = 100
FEWEST_ROWS_FOR_ROUGH_STEPS = 40
ROUGH_STEPS, POWER_STEPS = 4, 10


def in_frobenius_ball(problem: Regression) -> Fit:
    cross = problem.cross()
    lengths = torch.linalg.vector_norm(cross, dim=-1, keepdim=True)
    poles, penalty = problem.poles(), least_penalty(problem, lengths)
    for _ in range(MAX_STEPS):
        step, excess = newton_step(lengths, poles, penalty)
        penalty = penalty + step
        converged = is_last_step(step, penalty, excess)
        if converged.all():
            break
    coefficients = problem.shifted_inverse(penalty) * cross
    residual = problem.residual(coefficients)
    dual = residual - penalty.view(-1) * (1 - squared_norm(coefficients))
    return Fit(coefficients, residual, dual.minimum(residual), converged)


def least_penalty(problem: Regression, lengths: Tensor) -> Tensor:
    """The smallest λ ≥ 0 at which no row of S(λ) is longer than 1; `lengths` are those of C."""
    return (lengths - problem.scales.square()).amax(1, keepdim=True).clamp_min(0)


def newton_step(vector: Tensor, poles: Tensor, penalty: Tensor) -> tuple[Tensor, Tensor]:
    """A rise in λ towards ‖vector / (poles + λ)‖ = 1, and how far that norm was above 1.

    The reciprocal of the norm is concave and nearly linear in λ, so Newton's method on it reaches
    the root in a few steps and never overshoots (Moré and Sorensen 1983).
    """
    shifted = poles + penalty
    terms = (vector / shifted).square_()
    square = terms.sum(1, keepdim=True)
    excess = square.sqrt().sub_(1).clamp_min_(0)
    slope = terms.div_(shifted).sum(1, keepdim=True).clamp_min_(TINY)
    return square.mul_(excess).div_(slope), excess


def is_last_step(step: Tensor, penalty: Tensor, excess: Tensor) -> Tensor:
    """Convergence is quadratic, so a relative step of 1e-7 leaves an error at rounding level."""
    return ((step <= 1e-7 * penalty) | (excess <= 1e-14)).view(-1)


def in_spectral_ball(problem: Regression) -> Fit:
    cross = problem.cross()
    lengths = torch.linalg.vector_norm(cross, dim=-1, keepdim=True)
    poles, penalty = problem.poles(), least_penalty(problem, lengths)
    # Rows of S only shrink from here, and those this short cannot move its norm.
    matters = (lengths > 1e-7 * (poles + penalty)).any(0)[:, 0]
    matters[-1] = True
    rows, poles = cross[:, matters], poles[:, matters]
    if rows.shape[1] >= FEWEST_ROWS_FOR_ROUGH_STEPS:
        penalty = _rough_penalty(rows, poles, penalty)
    for _ in range(MAX_STEPS):
        right = _top_right_vector(rows / (poles + penalty))
        vector = rows @ right
        step, excess = newton_step(vector, poles, penalty)
        penalty = penalty + step
        converged = is_last_step(step, penalty, excess)
        if converged.all():
            break
        for _ in range(2):
            penalty += newton_step(vector, poles, penalty)[0]
    inverse = problem.shifted_inverse(penalty)
    coefficients = inverse * cross
    residual = problem.residual(coefficients)
    adjoint = _adjoint(coefficients, inverse, penalty, right)
    # Where a rotation maps one set onto the other, λ is 0, but rounding in K can hide that.
    if (residual < 1e-8 * squared_norm(problem.targets)).any():
        factors = torch.linalg.svd(cross, full_matrices=False)
        rotation = factors.U @ factors.Vh
        zero = problem.residual(rotation) <= problem.resolution
        coefficients[zero], adjoint[zero], residual[zero] = rotation[zero], 0.0, 0.0
    return Fit(coefficients, residual, problem.row_wise_bound(), converged, adjoint)


def _rough_penalty(rows: Tensor, poles: Tensor, penalty: Tensor) -> Tensor:
    """A head start from power iteration, since any unit v gives a λ below the answer."""
    gram = rows @ rows.mT
    pulled = (poles + penalty).reciprocal()
    for _ in range(ROUGH_STEPS):
        squares = (poles + penalty).pow(-2).mT
        pulled = pulled.view_as(squares)
        for _ in range(POWER_STEPS):
            pulled = (pulled @ gram).mul_(squares)
        right = pulled @ rows
        right /= torch.linalg.vector_norm(right, dim=2, keepdim=True).clamp_min_(TINY)
        vector = rows @ right.mT
        for _ in range(2):
            penalty = penalty + newton_step(vector, poles, penalty)[0]
        pulled = vector / (poles + penalty).square()
    return penalty


def _top_right_vector(matrix: Tensor) -> Tensor:
    right = matrix.mT @ torch.linalg.eigh(matrix @ matrix.mT).eigenvectors[..., -1:]
    return right / torch.linalg.vector_norm(right, dim=1, keepdim=True).clamp_min_(TINY)


def _adjoint(coefficients: Tensor, inverse: Tensor, penalty: Tensor, right: Tensor) -> Tensor:
    """The ridge adjoint plus the effect of λ, which moves so as to hold uᵀSv at 1.

    With p = (K + λI)⁻¹u, that condition gives dλ = pᵀ(dC − dK·S)v / pᵀu.
    """
    damped = 2 * penalty * inverse * coefficients
    left = coefficients @ right
    pulled = inverse * left
    rate = inner(coefficients, damped) / inner(pulled, left).clamp_min(TINY)
    return torch.baddbmm(damped, rate.view(-1, 1, 1) * pulled, right.mT, beta=-1)
