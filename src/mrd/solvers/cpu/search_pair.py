"""Algorithm 1 for one pair of sets, by Cholesky factors in place of an eigendecomposition.

As in `search`, λ follows Newton's method on 1/‖S(λ)v‖. Here v is the best vector in a
subspace that grows by one residual at a time (Davidson 1975), so S itself is formed only once. A
last factorisation proves that no other direction breaks the constraint.

Where that proof fails, or K + λI is ill conditioned, `np.linalg.LinAlgError` is raised, and the
caller turns to `search`.
"""

from functools import cache

import numpy as np
from scipy.linalg import blas, lapack

from mrd.solvers.cpu import lapack as symmetric
from mrd.solvers.cpu.ridge_pair import Blocks, Direction, Ridge, summed

MOST_VECTORS, MOST_STEPS = 120, 30
# These three are shares of K's trace. The first is only a guess, which saves steps.
FIRST_PENALTY, LEAST_PENALTY, LEAST_PIVOT = 0.02, 1e-8, 1e-5
NORM_TOLERANCE, VECTOR_TOLERANCE = 1e-11, 1e-9
# A residual below this share of the trace needs the care for rounding that `search` takes.
LEAST_RESIDUAL = 1e-6


def square(
    gram: Blocks, out: Blocks | None, *, weights: tuple[float, float], bounds: tuple[float, float]
) -> float:
    """The weighted sum of both residuals under ‖S‖₂ ≤ bound, as in `ridge_pair.simplified`."""
    total, height = 0.0, float(gram.xx[0, 0])
    for index, direction in enumerate(gram.directions()):
        penalty, lower, right = _least_penalty(direction, bounds[index])
        fit = Ridge(direction, penalty, lower)
        _prove(fit.coefficients, bounds[index])
        if (residual := height * fit.targets - fit.gain()) < LEAST_RESIDUAL * height * fit.targets:
            raise np.linalg.LinAlgError("the residual is near 0")
        total += weights[index] * residual
        if out is not None:
            _add_gradient(fit, right, out.directions()[index], weights[index])
    return total


def _least_penalty(blocks: Direction, bound: float) -> tuple[float, np.ndarray, np.ndarray]:
    """λ, the Cholesky factor of K + λI, and S's top right singular vector."""
    trace, subspace = float(blocks.gram.trace()), _Subspace(blocks.cross, bound)
    penalty, floor = FIRST_PENALTY * trace, LEAST_PENALTY * trace
    for _ in range(MOST_STEPS):
        lower = symmetric.cholesky(blocks.gram, penalty)
        if penalty == 0 and lower.diagonal().min() ** 2 < LEAST_PIVOT * trace:
            break
        norm, right, left = subspace.top(lower)
        if abs(norm - 1) <= NORM_TOLERANCE or (penalty == 0 and norm < 1):
            return penalty, lower, right
        if penalty == floor and norm < 1:
            penalty = 0.0
        else:
            slope = summed(np.square(blas.dtrsv(lower, left, lower=1)))
            penalty = max(penalty + (norm - 1) / slope, floor if penalty else 0.0)
    raise np.linalg.LinAlgError("the penalty is too small for a Cholesky factor")


class _Subspace:
    """Orthonormal vectors V, among which to look for the top right singular vector of S / bound."""

    def __init__(self, cross: np.ndarray, bound: float) -> None:
        self.by_rows, self.scale = not cross.flags.f_contiguous, 1 / bound
        self.stored = cross.T if self.by_rows else cross
        most, self.count = min(MOST_VECTORS, cross.shape[1]), 0
        self.vectors = np.empty((cross.shape[1], most), order="F")
        self.images = np.empty((cross.shape[0], most), order="F")  # CV / bound
        self._add(np.ones(cross.shape[1]))
        if most > 1:
            self._add(_noise(cross.shape[1]).copy())

    def _add(self, vector: np.ndarray) -> None:
        if self.count == self.vectors.shape[1]:
            raise np.linalg.LinAlgError("the top singular vector does not stand clear")
        known = self.vectors[:, : self.count]
        for _ in range(2 if self.count else 0):
            vector = blas.dgemv(-1, known, blas.dgemv(1, known, vector, trans=1), 1, vector)
        self.vectors[:, self.count] = vector = vector / blas.dnrm2(vector)
        self.images[:, self.count] = blas.dgemv(self.scale, self.stored, vector, trans=self.by_rows)
        self.count += 1

    def top(self, lower: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The top singular value and its right and left vectors. They are exact only near 1."""
        solved = np.empty_like(self.images)
        solved[:, : self.count] = lapack.dpotrs(lower, self.images[:, : self.count], lower=1)[0]
        while True:
            known, count = solved[:, : self.count], self.count
            products = blas.dsyrk(1, known, trans=1)
            mix = lapack.dsyevx(products, range="I", il=count, iu=count)[1][:, 0]
            right, left = blas.dgemv(1, self.vectors[:, :count], mix), blas.dgemv(1, known, mix)
            if (norm := blas.dnrm2(left)) == 0:
                raise np.linalg.LinAlgError("the sets are orthogonal")
            back = _solve(lower, left)
            back = blas.dgemv(self.scale / norm**2, self.stored, back, trans=not self.by_rows)
            error, excess = blas.dnrm2(residual := back - right), abs(norm - 1) / norm
            # The value errs by about the square of the vector's error, and Newton's next step
            # leaves about the square of the excess anyway.
            if error <= max(VECTOR_TOLERANCE, 0.05 * excess) or count == len(right):
                return norm, right, left / norm
            self._add(residual)
            solved[:, count] = _solve(lower, self.images[:, count])


def _solve(lower: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return blas.dtrsv(lower, blas.dtrsv(lower, vector, lower=1), lower=1, trans=1, overwrite_x=1)


@cache
def _noise(size: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=size)


def _prove(coefficients: np.ndarray, bound: float) -> None:
    """Raises unless ‖S‖₂ ≤ bound, up to rounding."""
    short = coefficients if len(coefficients) <= coefficients.shape[1] else coefficients.T
    negated = np.zeros((len(short), len(short)), order="F")
    symmetric.add_square(negated, -1, short)
    symmetric.cholesky(negated, bound**2 * (1 + 1e-8))


def _add_gradient(fit: Ridge, right: np.ndarray, out: Direction, weight: float) -> None:
    """The ridge gradient, and the effect of λ, which moves so as to hold uᵀSv still.

    The residual grows by 2λ⟨S, PS⟩ dλ, and dλ = uᵀP(dC − dK·S)v / uᵀPu.
    """
    if fit.penalty == 0:
        fit.add_gradient(out, weight, None)
        return
    pull = -fit.penalty * fit.coefficients
    fit.add_gradient(out, weight, pull)
    # λ stands on K's diagonal, where `out` has twice the gradient, and once more beside ‖S‖².
    in_penalty = float(out.gram.trace()) / 2 - weight * summed(fit.row_squares)
    left = np.einsum("ij,j->i", fit.coefficients, right)
    half = blas.dtrmv(fit.factor, left, lower=1)
    pulled = blas.dtrmv(fit.factor, half, lower=1, trans=1) * (in_penalty / blas.ddot(half, half))
    out.cross[:] += np.multiply(pulled[:, None], right, out=pull)
    blas.dsyr2(-1, pulled, left, lower=1, a=out.gram, overwrite_a=1)
