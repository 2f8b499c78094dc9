"""Least squares in the spectral ball ‖S‖₂ ≤ 1, with a certificate: the exact MRD.

For any multiplier Λ ⪰ 0 the Lagrangian is least at S(Λ) = (K + Λ)⁻¹C, and its value there,

    residual(S(Λ)) − tr Λ(I − S(Λ)S(Λ)ᵀ),

is a lower bound. Any S with its singular values clipped at 1 gives an upper bound. A primal-dual
interior-point method (Nesterov–Todd scaling, Mehrotra's corrector) closes the gap by solving

    (K + Λ)S = C,    Z = I − SSᵀ,    ΛZ = μI,    as μ falls to 0.

Both bounds hold at every iterate, however inexact the steps. Large problems first try the cheaper
steps of `procrustes`, which often close the gap alone.
"""

from itertools import islice
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from mrd.solvers import newton_system, procrustes
from mrd.solvers.problem import TINY, Fit, Regression, squared_norm

STEP_TO_BOUNDARY = 0.9
LEAST_CENTRING = 0.03
SLOW_SYSTEM_STEPS = 10
FEWEST_ROWS_FOR_HEAD_START = 64
SLOWEST_GAIN = 0.6  # The head start ends if two rounds leave more than this share of the gap.


class _Iterate(NamedTuple):
    """Λ = frame · centre · frameᵀ and frameᵀ Z frame = centre, which keeps both positive."""

    coefficients: Tensor
    frame: Tensor
    centre: Tensor  # diagonal, as (batch, k, 1)


def solve(problem: Regression, tolerance: float, max_iterations: int) -> Fit:
    best = _into_ball(problem.shifted_inverse(0.0) * problem.cross())
    upper, lower = problem.residual(best), problem.row_wise_bound()

    def is_open() -> Tensor:
        return (1 - tolerance) ** 2 * upper - lower > problem.resolution

    active = is_open().nonzero()[:, 0]
    if len(active) == 0:
        return Fit(best, upper, lower.minimum(upper), ~is_open())
    rows, weighty, neglected = _rows_that_matter(problem, 0.02 * tolerance * lower)

    def tighten(part: Regression, feasible: Tensor, root: Tensor) -> tuple[Tensor, ...]:
        """Takes the active problems' bounds from an S in the ball and a root of Λ, if better."""
        bound, factor, ridge, valid = _dual_bound(part, root)
        lower[active] = lower[active].maximum((bound - neglected[active]).where(valid, 0.0))
        residual = part.residual(feasible)
        better = residual < upper[active]
        improved = active[better]
        best[improved] = 0.0
        best[improved[:, None], rows], upper[improved] = feasible[better], residual[better]
        return factor, ridge, valid

    if len(rows) >= FEWEST_ROWS_FOR_HEAD_START:
        part, gaps = _select(weighty, active), [torch.inf] * 2
        for coefficients, root in islice(procrustes.iterates(part), max_iterations):
            tighten(part, coefficients, root)
            gaps.append(float((1 - lower / upper).where(is_open(), 0.0).max()))
            if not is_open().any() or gaps[-1] > SLOWEST_GAIN * gaps[-3]:
                break
        if len(active := is_open().nonzero()[:, 0]) == 0:
            return Fit(best, upper, lower.minimum(upper), ~is_open())
    part = _select(weighty, active)
    iterate, groups = _start(part), 0
    for _ in range(max_iterations):
        root = iterate.frame * iterate.centre.mT.sqrt()
        factor, ridge, valid = tighten(part, _into_ball(iterate.coefficients), root)
        keep = valid & is_open()[active]
        if not keep.any():
            break
        if not keep.all():
            active, factor, ridge = active[keep], factor[keep], ridge[keep]
            part, iterate = _select(part, keep), _select(iterate, keep)
        iterate, steps = _step(iterate, factor, ridge, groups)
        if steps > SLOW_SYSTEM_STEPS:
            groups = max(8, 2 * groups)
    return Fit(best, upper, lower.minimum(upper), ~is_open())


_Batch = TypeVar("_Batch", Regression, _Iterate)


def _select(batch: _Batch, index: Tensor) -> _Batch:
    return type(batch)(*(field[index] for field in batch))


def _rows_that_matter(problem: Regression, allowance: Tensor) -> tuple[Tensor, Regression, Tensor]:
    """The rows worth solving for, their problem, and the most that the others could gain.

    A row of a feasible S has length at most 1, so it lowers the residual by at most twice the
    length of its row of C. A smooth kernel has many rows for which that is next to nothing.
    """
    gains = 2 * torch.linalg.vector_norm(problem.cross(), dim=-1)
    order = (gains / allowance.clamp_min(TINY)[:, None]).amax(0).argsort()
    count = int((gains[:, order].cumsum(1) <= allowance[:, None]).all(0)[:-1].sum())
    dropped, rows = order[:count], order[count:]
    unexplained = problem.unexplained + squared_norm(problem.targets[:, dropped])
    part = Regression(
        problem.scales[:, rows], problem.targets[:, rows], unexplained, problem.resolution
    )
    return rows, part, gains[:, dropped].sum(1)


def _start(problem: Regression) -> _Iterate:
    """Λ = ‖C‖·I and Z = I."""
    cross = problem.cross()
    size = squared_norm(cross).sqrt().view(-1, 1, 1)
    frame = size**0.25 * torch.ones_like(cross[..., 0]).diag_embed()
    centre = size.sqrt().expand_as(problem.scales)
    return _Iterate(problem.shifted_inverse(1.5 * size) * cross, frame, centre)


def _dual_bound(problem: Regression, root: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The bound at Λ = root · rootᵀ, the Cholesky factor of K + Λ, S(Λ), and if it is sound."""
    shifted = torch.baddbmm(problem.scales[..., 0].square().diag_embed(), root, root.mT)
    factor, failed = torch.linalg.cholesky_ex(shifted)
    ridge = torch.cholesky_solve(problem.cross(), factor)
    bound = problem.residual(ridge) - squared_norm(root) + squared_norm(root.mT @ ridge)
    return bound, factor, ridge, (failed == 0) & bound.isfinite()


def _into_ball(matrix: Tensor) -> Tensor:
    left, values, right = torch.linalg.svd(matrix, full_matrices=False)
    return (left * values.clamp_max(1)[:, None]) @ right


def _step(iterate: _Iterate, factor: Tensor, ridge: Tensor, groups: int) -> tuple[_Iterate, int]:
    """One predictor-corrector step, and how many conjugate-gradient steps its corrector took.

    Changes in Λ and Z are expressed in the frame, turned so that SSᵀ is diagonal there.
    """
    coefficients, frame, centre = iterate
    pulled = frame.mT @ coefficients
    outer, turn = torch.linalg.eigh(pulled @ pulled.mT)
    outer = outer.clamp_min(0)[..., None]
    turned, pulled = frame @ turn, turn.mT @ pulled
    solved = torch.cholesky_solve(turned, factor)
    inverse = turned.mT @ solved
    point = centre[..., 0].diag_embed()
    # Z − (I − SSᵀ), in the frame.
    mismatch = turn.mT @ point @ turn - turned.mT @ turned + pulled @ pulled.mT
    system = newton_system.solver(inverse, outer, groups, 0.1 * centre.amin((1, 2)).square())

    def direction(
        total: Tensor, drift: Tensor, curvature: Tensor | float
    ) -> tuple[Tensor, Tensor, int]:
        """The changes in Λ and S if those in Λ and Z sum to `total` and S alone would `drift`."""
        moved = turned.mT @ drift @ pulled.mT
        rhs = turn.mT @ total @ turn + mismatch + curvature + 2 * moved
        change, steps = system((rhs + rhs.mT) / 2)
        change = change.nan_to_num_(0.0, 0.0, 0.0)
        return turn @ change @ turn.mT, drift - solved @ (change @ pulled), steps

    multiplier, shift, _ = direction(-point, ridge - coefficients, 0.0)
    slack = -point - multiplier
    length = _longest_step(centre, multiplier, slack).clamp_max(1)
    gap = centre.square().sum(1, keepdim=True)
    predicted = ((point + length * multiplier) * (point + length * slack)).sum((1, 2), keepdim=True)
    target = (predicted / gap).square().clamp(LEAST_CENTRING, 1) * gap / centre.shape[1]

    # The corrector adds the products of changes that linearising each equation left out.
    product, framed = multiplier @ slack, turned.mT @ shift
    total = (target / centre - centre)[..., 0].diag_embed() - (product + product.mT) / (
        centre + centre.mT
    )
    drift = ridge - coefficients - solved @ (turn.mT @ multiplier @ turn) @ framed
    multiplier, shift, steps = direction(total, drift, framed @ framed.mT)
    slack = total - multiplier
    length = (STEP_TO_BOUNDARY * _longest_step(centre, multiplier, slack)).clamp_max(1)

    root = torch.linalg.cholesky_ex(point + length * multiplier).L
    squares, rotation = torch.linalg.eigh(root.mT @ (point + length * slack) @ root)
    centre = squares.clamp_min(TINY).sqrt()[..., None]
    frame = frame @ root @ rotation * centre.mT.rsqrt()
    return _Iterate(coefficients + length * shift, frame, centre), steps


def _longest_step(centre: Tensor, multiplier: Tensor, slack: Tensor) -> Tensor:
    """How far both changes can be followed before Λ or Z stops being positive."""
    relative = torch.stack([multiplier, slack]) * (centre * centre.mT).rsqrt()
    least = torch.linalg.eigvalsh(relative)[..., 0].amin(0)
    return (-least).clamp_min(1e-3).reciprocal().view(-1, 1, 1)
