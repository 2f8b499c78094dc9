"""Ridge regression on the kernel matrix of one pair of sets: the simplified and the debiased MRD.

Each distance takes a kernel matrix whose diagonal is constant, and returns its square. If it is
given `out`, it adds the gradient to that.
"""

from typing import NamedTuple

import numpy as np

from mrd.solvers.cpu import lapack
from mrd.solvers.debiased import OTHERS_SHARE


class Blocks(NamedTuple):
    """A matrix over x's n points and y's m points, or a gradient in its distinct entries.

    The blocks are stored by columns, as views of `entries`. Of xx and yy, which are symmetric, only
    the lower triangle counts.
    """

    entries: np.ndarray
    xx: np.ndarray
    yy: np.ndarray
    xy: np.ndarray

    @classmethod
    def of(cls, entries: np.ndarray, n: int, m: int) -> "Blocks":
        xx, yy, xy = entries[: n * n], entries[n * n : -n * m], entries[-n * m :]
        return cls(entries, xx.reshape(n, n).T, yy.reshape(m, m).T, xy.reshape(m, n).T)

    @classmethod
    def empty(cls, n: int, m: int, dtype: np.dtype) -> "Blocks":
        return cls.of(np.empty(n * n + m * m + n * m, dtype), n, m)

    def zeros(self) -> "Blocks":
        return self.of(np.zeros_like(self.entries), *self.xy.shape)

    def directions(self) -> tuple["Direction", "Direction"]:
        """The direction that reconstructs x, and the one that reconstructs y."""
        return Direction(self.yy, self.xy.T), Direction(self.xx, self.xy)


class Direction(NamedTuple):
    """K and C: the source's block, and that from its points, as rows, to the target's."""

    gram: np.ndarray
    cross: np.ndarray


class Ridge:
    """S = PC, with P = (K + λI)⁻¹.

    P is applied as two triangles, since multiplying by P itself would lose several digits.
    """

    def __init__(self, blocks: Direction, penalty: float, lower: np.ndarray | None = None) -> None:
        """`lower` is the Cholesky factor of K + λI, if that is at hand. It is overwritten."""
        self.penalty, (self.sources, self.targets) = penalty, blocks.cross.shape
        lower = lapack.cholesky(blocks.gram, penalty) if lower is None else lower
        self.factor = lapack.routine("trtri", lower.dtype)(lower, lower=1, overwrite_c=1)[0]
        half = lapack.triangle_times(self.factor, blocks.cross.copy("K"), transposed=False)
        self.explained_of_each = lapack.row_squares(half.T)  # These sum to ⟨C, S⟩.
        self.explained = summed(self.explained_of_each)
        self.coefficients = lapack.triangle_times(self.factor, half, transposed=True)
        self.row_squares = lapack.row_squares(self.coefficients)

    def gain(self) -> float:
        """How far the squared residual lies below the target's trace."""
        return self.explained + self.penalty * summed(self.row_squares)

    def inverse_diagonal(self) -> np.ndarray:
        return lapack.row_squares(self.factor.T)

    def add_gradient(
        self, out: Direction, weight: float | np.ndarray, pull: np.ndarray | None
    ) -> None:
        """Adds the gradient of weight · (−⟨C, S⟩ + 2⟨pull, S⟩), with `pull` held still.

        With T = P · pull, that is 2(T − S) in C and (S − 2T)Sᵀ in K. `pull` is overwritten. With a
        `pull`, each of the target's points may have a weight of its own.
        """
        if pull is None:
            out.cross[:] -= 2 * weight * self.coefficients
            lapack.add_square(out.gram, 2 * float(weight), self.coefficients)
            return
        net = lapack.triangle_times(self.factor, pull, transposed=False)
        net = lapack.triangle_times(self.factor, net, transposed=True)
        net -= self.coefficients
        net *= 2 * weight
        out.cross[:] += net
        net += weight * self.coefficients
        lapack.add_both_products(out.gram, -1, net, self.coefficients)

    def add_diagonal_gradient(self, out: Direction, weights: np.ndarray) -> None:
        """Adds the gradient of Σ weightsⱼ Pⱼⱼ, which is −P · diag(weights) · P in K."""
        inverse = lapack.triangle_times(self.factor, self.factor.copy("F"), transposed=True)
        inverse *= np.sqrt(abs(weights))
        lapack.add_square(out.gram, -2, inverse)
        if (is_negative := weights < 0).any():
            lapack.add_square(out.gram, 4, inverse[:, is_negative])


def summed(numbers: np.ndarray) -> float:
    return float(np.add.reduce(numbers, None, np.float64))


def simplified(
    gram: Blocks,
    out: Blocks | None,
    *,
    weights: tuple[float, float],
    penalties: tuple[float, float],
) -> float:
    """The weighted sum of both residuals. Of each pair of options, the first reconstructs x."""
    square, height = 0.0, float(gram.xx[0, 0])
    for index, direction in enumerate(gram.directions()):
        fit = Ridge(direction, penalties[index])
        square += weights[index] * (height * fit.targets - fit.gain())
        if out is not None:
            pull = -fit.penalty * fit.coefficients
            fit.add_gradient(out.directions()[index], weights[index], pull)
    return square


def plug_in(gram: Blocks, out: Blocks | None, *, penalty: float) -> float:
    """`debiased.square` with no point left out."""
    square = float(gram.xx[0, 0])
    for index, direction in enumerate(gram.directions()):
        fit = Ridge(direction, penalty * len(direction.gram))
        own = fit.penalty * (1 - penalty * summed(fit.inverse_diagonal()))
        square -= (fit.explained / fit.targets + own) / 2
        if out is not None:
            fit.add_gradient(out.directions()[index], 0.5 / fit.targets, None)
            in_diagonal = np.full(fit.sources, fit.penalty * penalty / 2, gram.xx.dtype)
            fit.add_diagonal_gradient(out.directions()[index], in_diagonal)
    return square


def leave_one_out(gram: Blocks, out: Blocks | None, *, penalty: float) -> float:
    """`debiased.square` with each point left out in turn."""
    (fewer, more), order = sorted(gram.xy.shape), -1 if len(gram.xx) < len(gram.yy) else 1
    from_smaller, from_larger = gram.directions()[::order]
    first = _LeftOut(from_smaller, penalty * fewer)
    surplus, typical = (more - fewer) / (fewer - 1), 0.0
    if surplus:
        typical, in_own, in_other = _typical_cost(first.own_costs, first.other_costs())
    second = _LeftOut(from_larger, first.penalty + surplus * (first.penalty + typical))
    if out is not None:
        from_smaller, from_larger = out.directions()[::order]
        second.add_cost_gradient(from_larger, -0.5 / more, 0.5 / fewer)
        if surplus:
            # The second penalty follows the first set's costs. It stands on K's diagonal, where
            # `out` has twice the gradient, and once more in the second set's own costs.
            pull = surplus * (float(from_larger.gram.trace()) + 1) / 2
            slopes = pull * in_own - 0.5 / fewer, pull * in_other + 0.5 / more
            first.add_cost_gradient(from_smaller, *slopes)
        else:
            first.add_cost_gradient(from_smaller, -0.5 / fewer, 0.5 / more)
    return (first.bracket() + second.bracket()) / 2


def _typical_cost(own: np.ndarray, other: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """As in `debiased`, with its gradients in both kinds of cost."""
    own_share, other_share = (1 - OTHERS_SHARE) / len(own), OTHERS_SHARE / len(other)
    total = own_share * summed(own) + other_share * summed(other)
    typical = (own_share * summed(own * own) + other_share * summed(other * other)) / total
    in_own, in_other = ((2 * costs - typical) / total for costs in (own, other))
    return typical, own_share * in_own, other_share * in_other


class _LeftOut(Ridge):
    """A direction in which each of the source's points is left out in turn."""

    def __init__(self, blocks: Direction, penalty: float) -> None:
        super().__init__(blocks, penalty)
        self.height, self.pivots = float(blocks.gram[0, 0]), 1 / self.inverse_diagonal()
        # The cost of reconstructing each of the source's points from the others.
        self.own_costs = self.pivots - penalty

    def other_costs(self) -> np.ndarray:
        """The cost of each of the target's points, as a mean over the point that is left out."""
        lost = np.einsum("ji,j->i", np.square(self.coefficients), self.pivots) / self.sources
        return self.height - self.explained_of_each + lost

    def bracket(self) -> float:
        """The mean of `other_costs`, less that of `own_costs`."""
        lost = summed(self.pivots * self.row_squares) / self.sources
        other = self.height - (self.explained - lost) / self.targets
        return other - summed(self.own_costs) / self.sources

    def add_cost_gradient(
        self, out: Direction, in_own: float | np.ndarray, in_other: float | np.ndarray
    ) -> None:
        """Adds the gradient of the costs' sum, with a weight for each cost or for each kind."""
        in_rows = self.pivots / self.sources
        self.add_gradient(out, in_other, self.coefficients * in_rows[:, None])
        if isinstance(in_other, np.ndarray):
            squares = np.einsum("ji,i->j", np.square(self.coefficients), in_other)
        else:
            squares = in_other * self.row_squares
        self.add_diagonal_gradient(out, -(in_own * self.pivots + squares * in_rows) * self.pivots)
