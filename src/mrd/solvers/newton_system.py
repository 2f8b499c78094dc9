"""The linear system of an interior-point step: D + MDP + PDM = R, for symmetric D.

M and P are positive semidefinite and P is diagonal, in rising order. Written out, the system has
k(k + 1)/2 unknowns. Small ones are factorised, which also makes the solver's answer a smooth
function of its input. Others go to conjugate gradients, at k³ operations a step.

A smooth kernel spreads P over many orders of magnitude. Entry (i, j) with j ≤ i then mostly feels
the larger Pᵢ, so each row of D's lower triangle nearly has a system of its own, I + PᵢM. Those
systems are the preconditioner. Neighbouring rows can share one, since the Cholesky factor of a
leading block is the leading block of the factor.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from mrd.solvers.problem import TINY, inner, squared_norm

LARGEST_DIRECT = 24
MAX_STEPS = 150
MOST_ENTRIES = 2**24


def solver(
    full: Tensor, diagonal: Tensor, groups: int, goal: Tensor
) -> Callable[[Tensor], tuple[Tensor, int]]:
    """A function from R to D and the steps that it took. M is `full`, and P is `diagonal`.

    Conjugate gradients stop at a squared residual of `goal`. More `groups` make their
    preconditioner dearer and better.
    """
    batch, k, _ = full.shape
    if k <= LARGEST_DIRECT and batch * k**4 <= 4 * MOST_ENTRIES:
        return _factorised(full, diagonal)
    return partial(
        _conjugate_gradients, full, diagonal, _preconditioner(full, diagonal, groups), goal
    )


def _factorised(full: Tensor, diagonal: Tensor) -> Callable[[Tensor], tuple[Tensor, int]]:
    """The unknowns are the lower triangle of H, where D = H + Hᵀ."""
    batch, k, _ = full.shape
    i, j = torch.tril_indices(k, k, device=full.device)
    place = torch.empty(k, k, dtype=torch.long, device=full.device)
    place[i, j] = place[j, i] = torch.arange(len(i), device=full.device)
    # Row r of D contributes the quadratic form of ½I + PᵣM, and holds H's diagonal entry twice.
    identity = torch.eye(k, dtype=full.dtype, device=full.device)
    counts = 1 + identity
    forms = (diagonal[..., None] * full[:, None] + identity / 2) * (
        counts[..., None] * counts[:, None]
    )
    slots = (place[..., None] * len(i) + place[:, None]).flatten()
    matrix = full.new_zeros(batch, len(i) ** 2).index_add_(1, slots, forms.flatten(1))
    factor = torch.linalg.cholesky_ex(matrix.view(batch, len(i), -1)).L

    def solve(rhs: Tensor) -> tuple[Tensor, int]:
        return torch.cholesky_solve(rhs[:, i, j, None], factor)[:, place, 0] * counts, 0

    return solve


def _preconditioner(full: Tensor, diagonal: Tensor, groups: int) -> Callable[[Tensor], Tensor]:
    batch, k, _ = full.shape
    own = full.diagonal(dim1=1, dim2=2)[..., None]
    entrywise = 1 + own * diagonal.mT + diagonal * own.mT
    groups = min(groups, k, MOST_ENTRIES // (batch * k * k))
    if groups == 0:
        return lambda residual: residual / entrywise
    size = -(-k // groups)
    middles = (torch.arange(0, k, size, device=full.device) + size // 2).clamp_max(k - 1)
    # Each block has a unit diagonal; rows then get their own exact diagonal through `scale`.
    weights = (diagonal[:, middles] / entrywise[:, middles]).sqrt()
    blocks = full[:, None] * weights[..., None] * weights[..., None, :]
    blocks.diagonal(dim1=2, dim2=3).fill_(1 + 1e-10)
    identity = torch.eye(k, dtype=full.dtype, device=full.device)
    factors = torch.linalg.cholesky_ex(blocks).L
    inverses = torch.linalg.solve_triangular(factors, identity, upper=False).flatten(0, 1)
    # Mirroring the triangle doubles its diagonal.
    scale = (entrywise * (1 + identity)).rsqrt().tril()
    padding = (0, 0, 0, len(middles) * size - k)
    mask = torch.nn.functional.pad(scale > 0, padding).view(-1, size, k)

    def apply(residual: Tensor) -> Tensor:
        rows = torch.nn.functional.pad(residual * scale, padding).view(-1, size, k)
        rows = (rows @ inverses.mT).mul_(mask) @ inverses
        lower = rows.view(batch, -1, k)[:, :k] * scale
        return lower + lower.mT

    return apply


def _conjugate_gradients(
    full: Tensor,
    diagonal: Tensor,
    precondition: Callable[[Tensor], Tensor],
    goal: Tensor,
    rhs: Tensor,
) -> tuple[Tensor, int]:
    solution, residual = torch.zeros_like(rhs), rhs
    direction = precondition(residual)
    alignment = inner(residual, direction)
    steps = 0
    while steps < MAX_STEPS:
        steps += 1
        half = (full @ direction).mul_(diagonal.mT)
        image = (half + half.mT).add_(direction)
        length = (alignment / inner(direction, image).clamp_min(TINY)).view(-1, 1, 1)
        solution.addcmul_(length, direction)
        residual = residual.addcmul(length, image, value=-1)
        if not (squared_norm(residual) > goal).any():
            break
        smoothed = precondition(residual)
        previous, alignment = alignment, inner(residual, smoothed)
        direction = smoothed.addcmul_(
            (alignment / previous.clamp_min(TINY)).view(-1, 1, 1), direction
        )
    return solution, steps
