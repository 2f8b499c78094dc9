"""Short stand-ins for long sets: kernel features of low rank, and a set's singular rows."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from mrd._core.autograd import first_order
from mrd._core.geometry import block_rows
from mrd.kernels import Kernel
from mrd.solvers.problem import RANK_CUTOFF

QR_BLOCK_ENTRIES = 2**16
MOST_SAMPLED_POINTS = 1024


class Features(NamedTuple):
    rows: Tensor  # F: (batch, points, rank), with FFᵀ ≈ K
    errors: Tensor  # (batch, points): the diagonal of K − FFᵀ, a positive semidefinite matrix


@torch.no_grad()
def is_hopeless(kernel: Kernel, x: Tensor, y: Tensor, tolerance: float, max_rank: int) -> bool:
    """Whether a sample of the points already needs more than `max_rank` columns.

    One small factorisation shows that much sooner than `kernel_features` would.
    """
    step = (x.shape[1] + y.shape[1]) // (max_rank + 1)
    if max_rank > MOST_SAMPLED_POINTS or step < 1:
        return False
    gram = kernel.joint_gram(x[:, ::step], y[:, ::step])
    diagonal = gram.diagonal(dim1=1, dim2=2)
    diagonal -= gram.shape[1] * tolerance * diagonal.amax(1, keepdim=True)
    return bool((torch.linalg.cholesky_ex(gram).info == 0).any())


def kernel_features(
    kernel: Kernel, points: Tensor, tolerance: float, max_rank: int
) -> Features | None:
    """A pivoted Cholesky factor of the kernel matrix, or None if `max_rank` columns look too few.

    Each row is a point's projection, in feature space, onto the span of the pivots. Pivots are
    added until every point's squared error is below `tolerance` times the largest k(a, a).
    """
    batch, count, _ = points.shape
    items = torch.arange(batch, device=points.device)
    with torch.no_grad():
        errors = kernel.diagonal(points).clone()
        size = errors.amax(1)
        # Rows that are never written cost no memory.
        columns = points.new_empty(batch, max_rank, count)
        pivots, used = [], []
        for rank in range(max_rank + 1):
            largest, pivot = errors.max(1)
            unfinished = largest > tolerance * size
            if rank > 0 and not unfinished.any():
                break
            # A smooth kernel's error falls at least this fast. One that lags will not arrive.
            behind = errors.mean(1) > (1 + 1e-9) * size * tolerance ** ((rank / max_rank) ** 2)
            if rank == max_rank or behind.any():
                return None
            column = kernel.gram(points[items, pivot, None], points)
            column.baddbmm_(columns[items, None, :rank, pivot], columns[:, :rank], alpha=-1)
            column = column[:, 0] * largest.rsqrt().where(unfinished, 0.0)[:, None]
            columns[:, rank] = column
            errors.addcmul_(column, column, value=-1)
            pivots.append(pivot)
            used.append(unfinished)
        factor = columns[:, :rank].mT
        chosen = (items[:, None], torch.stack(pivots, dim=1))
        # A set that finished early has zero columns, for which any invertible filler serves.
        unused = ~torch.stack(used, dim=1)
        triangle = factor[chosen].tril().masked_fill(unused[..., None], 0.0) + unused.diag_embed()
    rows = _Projection.apply(points, factor, kernel, points.detach()[chosen], triangle, unused)
    return Features(rows, errors.clamp_min(0))


class _Projection(torch.autograd.Function):
    """F = k(points, pivots) L⁻ᵀ, differentiated with the pivots' span held still.

    The derivative of a residual lies in the span of the points' features, which the pivots cover,
    so nothing is lost beyond the factor's own error.
    """

    @staticmethod
    def forward(
        ctx: Any, points: Tensor, factor: Tensor, kernel: Kernel, *pivot_data: Tensor
    ) -> Tensor:
        ctx.kernel = kernel
        ctx.save_for_backward(points, *pivot_data)
        return factor.view_as(factor)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        points, pivots, triangle, unused = ctx.saved_tensors
        step = block_rows(pivots)
        gradients = []
        for block, weights in zip(points.split(step, 1), upstream.split(step, 1), strict=True):
            weights = weights.masked_fill(unused[:, None], 0.0)
            weights = torch.linalg.solve_triangular(triangle, weights, upper=False, left=False)
            with torch.enable_grad():
                leaf = block.detach().requires_grad_()
                gradients += torch.autograd.grad(ctx.kernel.gram(leaf, pivots), leaf, weights)
        return first_order(torch.cat(gradients, dim=1), points), None, None, None, None, None


class Summary(NamedTuple):
    """A set as X = U · scales · directions. Linear MRD sees only the last two factors."""

    points: Tensor  # X: (batch, n, dim)
    scales: Tensor  # (batch, k, 1), k = min(n, dim); 0 beyond the numerical rank
    directions: Tensor  # (batch, k, dim), orthonormal rows

    def rows(self) -> Tensor:
        return self.scales * self.directions

    def spread(self, matrix: Tensor) -> Tensor:
        """U · matrix, without ever storing U."""
        inverse = self.scales.reciprocal().masked_fill(self.scales == 0, 0.0)
        to_left = (inverse * self.directions).mT
        if self.points.shape[1] < self.points.shape[2]:
            return (self.points @ to_left) @ matrix
        return self.points @ (to_left @ matrix)


def summarise(points: Tensor) -> Summary:
    """A set's singular rows, by QR. XᵀX would square the condition number of a cloud far from 0."""
    short = points.detach()
    dim = short.shape[2]
    step = max(8 * dim, QR_BLOCK_ENTRIES // dim)
    while short.shape[1] > dim:
        blocks = [torch.linalg.qr(block, mode="r").R for block in short.split(step, dim=1)]
        short = torch.cat(blocks, dim=1)
    _, scales, directions = torch.linalg.svd(short, full_matrices=False)
    scales = scales * (scales > RANK_CUTOFF * scales[:, :1])
    return Summary(points.detach(), scales[..., None], directions)
