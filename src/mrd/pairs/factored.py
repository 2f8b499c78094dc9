"""`SizeCorrectedMRD` between two blocks of sets.

Each set's regression is factored once for the block. A pair then costs one kernel matrix and two
matrix products, in float32, which leaves a squared distance good to about 1e-6.
"""

import numpy as np
import torch
from torch import Tensor

from mrd.distances.size_corrected import Regressions, SizeCorrectedMRD
from mrd.kernels import Gaussian
from mrd.pairs.blocks import Block

# Sets that are nearer than this, before the correction, are left to the plain path in float64.
LEAST_SQUARE = 1e-4
# So are those with a coordinate of this many bandwidths, whose square would swallow near ones.
FARTHEST = 1e4
# Beyond this exponent a kernel's value cannot matter, and its square would be subnormal and slow.
LOWEST_EXPONENT = -25


def tile(distance: SizeCorrectedMRD, rows: Block, columns: Block, upper: bool) -> np.ndarray:
    """All distances between two blocks, or at least their upper triangle. NaN means "not sure"."""
    kernel, origin = distance.kernel, np.median(rows.points(), 0)
    xs, ys = (
        torch.from_numpy(((block.points() - origin) / distance.width)[block.words])
        for block in (rows, columns)
    )
    explained = xs.new_full((len(xs), len(ys)), torch.nan, dtype=torch.float32)
    if max(xs.abs().max(), ys.abs().max()) > FARTHEST:
        return explained.double().numpy()
    ours, our_spreads = own = _own(distance, xs, rows)
    theirs, their_spreads = own if columns is rows else _own(distance, ys, columns)
    apart = torch.zeros_like(explained)
    our_factors, our_shares = ours.factors.float(), ours.shares.float()
    their_factors, their_shares = theirs.factors.float(), theirs.shares.float()
    lefts, rights = _extended(ys)[0], _extended(xs)[1]
    for row, size in enumerate(rows.sizes):
        later = slice(row if upper else 0, None)
        # The three axes are their sets, their points and our points.
        cross = _values(kernel, exponents := (lefts[later] @ rights[row, :size].T).float())
        apart[row, later] = (
            _lengths(exponents) @ our_shares[row, :size] * their_shares[later]
        ).sum(1)
        by_them = (their_factors[later] @ cross).square_().sum(1) @ our_shares[row, :size]
        by_us = (cross @ our_factors[row, :size, :size].T).square_().sum(2)
        explained[row, later] = by_them + (by_us * their_shares[later]).sum(1)
    plain = (ours.own_gains[:, None] + theirs.own_gains - explained) / 2
    energies = 2 * apart - our_spreads[:, None] - their_spreads
    squares = distance.squares(plain, ours.noise[:, None] + theirs.noise, energies)
    return squares.clamp_min(0).sqrt().where(plain > LEAST_SQUARE, torch.nan).numpy()


def _own(distance: SizeCorrectedMRD, points: Tensor, block: Block) -> tuple[Regressions, Tensor]:
    """Each set's regression, and the mean distance between its own points."""
    lefts, rights = _extended(points)
    exponents = lefts @ rights.mT
    own = distance.regressions(_values(distance.kernel, exponents), torch.from_numpy(block.weights))
    return own, torch.einsum("si,sij,sj->s", own.shares, _lengths(exponents), own.shares)


def _lengths(exponents: Tensor) -> Tensor:
    """It overwrites the exponents."""
    return exponents.mul_(-2).clamp_min_(0).sqrt_()


def _extended(points: Tensor) -> tuple[Tensor, Tensor]:
    """Two forms of the points, such that a's first times b's second is −½‖a − b‖²."""
    halves = -0.5 * points.square().sum(2, keepdim=True)
    ones = torch.ones_like(halves)
    return torch.cat([points, halves, ones], 2), torch.cat([points, ones, halves], 2)


def _values(kernel: Gaussian, exponents: Tensor) -> Tensor:
    first, *others = (
        (exponents * (1 / variance)).clamp_min_(LOWEST_EXPONENT).exp_()
        for variance in kernel.mixture()
    )
    for other in others:
        first += other
    return first
