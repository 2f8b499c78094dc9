"""Algorithm 1: the ridge solution S(λ) with the smallest λ ≥ 0 such that ‖S(λ)‖₂ ≤ 1.

The paper bisects. We reach the same λ from below: take the top right singular vector v of S(λ),
raise λ towards ‖S(λ)v‖ = 1, and repeat. Since ‖S‖₂ ≥ ‖Sv‖, no step passes the answer.
"""

import torch
from torch import Tensor

from mrd.solvers.regression.frobenius import is_last_step, least_penalty, newton_step
from mrd.solvers.regression.problem import TINY, Fit, Regression, inner, squared_norm

MAX_STEPS = 100
FEWEST_ROWS_FOR_ROUGH_STEPS = 40
ROUGH_STEPS, POWER_STEPS = 4, 10


def solve(problem: Regression) -> Fit:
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
