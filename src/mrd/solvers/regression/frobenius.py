"""Least squares in the Frobenius ball ‖S‖_F ≤ 1: the tightened MRD.

The optimum is a ridge solution (Theorem E.1), so only its penalty has to be found.
"""

import torch
from torch import Tensor

from mrd.solvers.regression.problem import TINY, Fit, Regression, squared_norm

MAX_STEPS = 100


def solve(problem: Regression) -> Fit:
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
