"""A distance under a Gaussian kernel on the CPU, one pair of sets at a time.

The values and gradients are those of `Gaussian.joint_gram` under autograd, in a third of the
arithmetic. The work is NumPy's, whose calls cost less than PyTorch's.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mrd._core.autograd import can_read, wants_gradient, with_gradients
from mrd._core.bandwidths import ROUNDS, WILD
from mrd._core.geometry import FARTHEST_SQUARE, shared_point
from mrd.kernels import Gaussian, Kernel, has_rule
from mrd.solvers.cpu import lapack
from mrd.solvers.cpu.ridge_pair import Blocks

PRODUCTS = "symv", "gemv", "symm", "gemm"
# The next three tables are keyed by the bytes in a number: 4 for float32, and 8 for float64.
# Squared lengths must stay within this range.
SQUARES = {4: (1e-24, 1e24), 8: (1e-200, 1e200)}
SHARED_POINT = {dtype.itemsize: shared_point(dtype) for dtype in (torch.float32, torch.float64)}
# Kernel values below e to this power count as 0, which keeps slow subnormal numbers away.
LEAST_EXPONENT = {4: -25.0, 8: -150.0}
# Pairs with fewer points than this are quicker all at once than one after another.
FEWEST_POINTS_IN_TURN = 64
# Idle threads of BLAS and of PyTorch spin against each other in a training loop. With fewer points
# than this, that costs more than further threads save.
FEWEST_POINTS_FOR_THREADS = 1500

Solver = Callable[[Blocks, Blocks | None], float]
KernelFormula = Callable[[Kernel, Tensor, Tensor], Tensor]


class Pair(NamedTuple):
    """The kernel matrix of two sets, with what its derivative needs."""

    kernel: Gaussian
    points: np.ndarray  # x's and then y's, centred
    width: float  # The bandwidth, before the kernel's scale.
    exponent: Blocks
    in_squares: np.ndarray | None  # Of `_mean_distance`, if that is the bandwidth.
    gram: Blocks
    slope: np.ndarray  # Of the kernel's entries in the exponent's.

    def pull_back(self, in_gram: Blocks) -> tuple[np.ndarray, np.ndarray]:
        """Turns a gradient in `gram`, which it overwrites, into those in x and y."""
        points, (n, m), dtype = self.points, in_gram.xy.shape, self.points.dtype
        rate, widening = -0.5 / (self.width * self.kernel.scale) ** 2, 0.0
        lapack.diagonal(in_gram.xx)[:] = lapack.diagonal(in_gram.yy)[:] = 0
        in_gram.entries[:] *= self.slope
        if has_rule(self.kernel) and not self.kernel.detach:
            # Widening the kernel by 1% shrinks every exponent by 2%.
            dot = lapack.routine("dot", dtype)(in_gram.entries, self.exponent.entries)
            if self.in_squares is None:
                widening = dot / (rate * self.width**2 * (n + m - 1))
            else:
                in_gram.xy[:] -= dot / (rate * self.width) * self.in_squares
        symv, gemv, symm, gemm = (lapack.routine(name, dtype) for name in PRODUCTS)
        # A point's gradient is a weighted sum of its differences from all points, so each row's
        # sum goes to the diagonal. Transposed, the points are stored by columns.
        gradient, ones = np.empty_like(points), np.ones(max(n, m), dtype)
        x, y = slice(None, n), slice(n, None)
        for own, other, block in (x, y, in_gram.xx), (y, x, in_gram.yy):
            sums = gemv(1, in_gram.xy, ones[: n + m - len(block)], trans=own is y)
            sums += symv(1, block, ones[: len(block)], lower=1)
            np.subtract(widening, sums, out=lapack.diagonal(block))
            out = gradient[own].T
            symm(-2 * rate, block, points[own].T, c=out, side=1, lower=1, overwrite_c=1)
            gemm(-2 * rate, points[other].T, in_gram.xy, 1, out, trans_b=own is x, overwrite_c=1)
        return gradient[x], gradient[y]


def measured(kernel: Gaussian, x: np.ndarray, y: np.ndarray) -> Pair | None:
    """None if the points' scale, or their span in bandwidths, would cost the matrix digits."""
    n, m, dtype = len(x), len(y), x.dtype
    centred = np.concatenate([x, y])
    centred -= np.add.reduce(centred) / (n + m)
    norms, (least, most) = lapack.row_squares(centred), SQUARES[dtype.itemsize]
    if not least < (largest := float(norms.max())) < most:
        return None
    squares, in_squares = Blocks.empty(n, m, dtype), None
    for block, rows in (squares.xx, slice(None, n)), (squares.yy, slice(n, None)):
        np.add(norms[rows], norms[rows, None], out=block.T)
        lapack.add_square(block, -2, centred[rows])
        lapack.diagonal(block)[:] = 0
    np.add(norms[:n], norms[n:, None], out=squares.xy.T)
    lapack.routine("gemm", dtype)(-2, centred[:n].T, centred[n:].T, 1, squares.xy, 1, 0, 1)

    if kernel.bandwidth in ("mean", "trimmed"):
        rounding = SHARED_POINT[dtype.itemsize] * largest
        width, in_squares = _mean_distance(squares.xy, rounding, kernel.bandwidth == "trimmed")
    elif kernel.bandwidth == "pooled":
        width = math.sqrt(float(norms.sum()) / (n + m - 1))
    else:
        width = float(kernel.bandwidth)
    variance = (width * kernel.scale) * (width * kernel.scale)
    if not largest < FARTHEST_SQUARE * variance < most:
        return None
    squares.entries[:] *= -0.5 / variance
    gram, slope = _mixture(squares.entries, kernel.mixture(), -2 * largest / variance)
    return Pair(kernel, centred, width, squares, in_squares, Blocks.of(gram, n, m), slope)


def _mean_distance(squares: np.ndarray, rounding: float, trim: bool) -> tuple[float, np.ndarray]:
    """As in `bandwidths.mean_distance`, with twice its derivative in each squared distance."""
    is_plain = squares.min() > rounding
    kept = distances = np.sqrt(squares if is_plain else squares * (squares > rounding))
    for _ in range(ROUNDS if trim else 0):
        apart = kept.size if is_plain else max(np.count_nonzero(kept), 1)
        if kept.max() <= (limit := WILD * (np.sqrt(kept).sum() / apart) ** 2):
            break
        kept = kept[kept <= limit]
    mean = float(kept.sum()) / kept.size
    if not is_plain or kept is not distances:  # Shared points and wild ones pull nothing.
        distances[(distances == 0) | (distances > kept.max())] = np.inf
    return mean, np.divide(1 / kept.size, distances, out=distances)


def _mixture(
    exponent: np.ndarray, variances: tuple[float, ...], lowest: float
) -> tuple[np.ndarray, np.ndarray]:
    """The kernel's values and their derivative in the exponent. No exponent is below `lowest`."""

    def term(variance: float) -> np.ndarray:
        scaled, least = exponent, LEAST_EXPONENT[exponent.itemsize]
        scaled = scaled if variance == 1 else scaled / variance
        if lowest / variance > least:
            return np.exp(scaled)
        values = np.exp(scaled.clip(least))
        return np.multiply(values, scaled > least, out=values)

    gram = term(variances[0])
    slope = gram if variances == (1.0,) else gram / variances[0]
    for variance in variances[1:]:
        gram += (values := term(variance))
        slope += np.divide(values, variance, out=values)
    return gram, slope


def by_hand(
    solve: Solver, kernel: Gaussian, x: Tensor, y: Tensor, formula: KernelFormula | None = None
) -> Tensor | None:
    """The squared distances of a batch of plain sets on the CPU, or None if it cannot take them.

    Args:
        solve: gives a pair's squared distance from its kernel matrix, and adds up its gradient.
        formula: the same squares in plain PyTorch, for higher derivatives.
    """
    count = x.shape[1] + y.shape[1]
    if not can_read(x, y) or (len(x) > 1 and count < FEWEST_POINTS_IN_TURN):
        return None
    if isinstance(kernel.bandwidth, Tensor) or kernel.bandwidth == "median":
        # Autograd carries the gradient on to these bandwidths.
        x, y = kernel.standardise(x, y)
        kernel = replace(kernel, bandwidth=1.0, scale=1.0)
        if not can_read(x, y):
            return None
    _keep_freed_memory()
    differentiate, results, gradients = wants_gradient(x, y), [], []
    with lapack.threads(torch.get_num_threads() if count >= FEWEST_POINTS_FOR_THREADS else 1):
        for sets in zip(x.numpy(force=True), y.numpy(force=True), strict=True):
            if (pair := measured(kernel, *sets)) is None:
                return None
            in_gram = pair.gram.zeros() if differentiate else None
            try:
                results.append(solve(pair.gram, in_gram))
            except np.linalg.LinAlgError:
                return None
            if in_gram is not None:
                gradients.append(pair.pull_back(in_gram))
    values = torch.from_numpy(np.array(results, sets[0].dtype))
    if not differentiate:
        return values
    in_both = tuple(torch.from_numpy(np.array(side)) for side in zip(*gradients, strict=True))
    return with_gradients(values, (x, y), in_both, formula=formula and partial(formula, kernel))


@cache
def _keep_freed_memory() -> None:
    """Until it has freed one large block, glibc hands back the memory of each call's matrices.

    Fetching those pages again takes a quarter of a call's time. This block is never touched.
    """
    np.empty(30_000_000, np.uint8)
