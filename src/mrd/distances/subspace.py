"""Principal angles between the subspaces that two sets span."""

import copy
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from mrd._core.autograd import first_order
from mrd._core.geometry import with_root_weights
from mrd._core.inputs import Masses, Points, PointSet, as_pair, floating_type
from mrd._core.options import check_share
from mrd.distances.base import Distance, Solved
from mrd.solvers.problem import EPS

# Above float32's rounding, so that a set has the same rank in either precision.
RANK_TOLERANCE = 1e-6
# Singular values closer than this share of the largest count as equal.
TIE = 1e-10


class Angles(NamedTuple):
    """For a batch of pairs with the same two ranks. The angles rise along the last axis."""

    sines: Tensor
    cosines: Tensor
    # Each principal vector, as a column of weights on its set's singular directions.
    x_weights: Tensor
    y_weights: Tensor

    def radians(self) -> Tensor:
        return torch.atan2(self.sines, self.cosines)


class OfSubspaces(Solved):
    """The base of `RSD` and `Geodesic`."""

    rank_tolerance: float
    _widest_scale = math.inf

    def _for_types(self, *dtypes: torch.dtype) -> Distance:
        if (tolerance := _above_rounding(self.rank_tolerance, *dtypes)) == self.rank_tolerance:
            return self
        coarser = copy.copy(self)
        object.__setattr__(coarser, "rank_tolerance", tolerance)  # A distance is frozen.
        return coarser

    def _between(self, x: PointSet, y: PointSet) -> Tensor:
        suited = self._for_types(floating_type(x, "x"), floating_type(y, "y"))
        return Solved._between(suited, x, y)


def _above_rounding(tolerance: float, *dtypes: torch.dtype) -> float:
    """Rounding to half precision gives any set full rank, through singular values below eps."""
    halves = (torch.finfo(dtype).eps for dtype in dtypes if dtype.itemsize < 4)
    return max([tolerance, *halves])


def principal_angles(x: Points, y: Points, *, rank_tolerance: float = RANK_TOLERANCE) -> Tensor:
    """The angles between the row spaces of x and y, in radians, rising, of shape (..., k).

    k is the smaller of the two ranks, where a singular value counts if it is above `rank_tolerance`
    times the largest. For sets in half precision that tolerance is at least their type's epsilon.
    The points are not centred.

    >>> principal_angles([[1.0, 0.0]], [[1.0, 1.0]]).rad2deg()
    tensor([45.0000], dtype=torch.float64)
    """
    check_share(rank_tolerance, "rank_tolerance")
    rank_tolerance = _above_rounding(rank_tolerance, floating_type(x, "x"), floating_type(y, "y"))
    x, y, shape, dtype = as_pair(x, y)
    angles = over_angles(Angles.radians, x, y, rank_tolerance)
    return angles.reshape(*shape, angles.shape[1]).to(dtype)


def over_angles(
    function: Callable[[Angles], Tensor],
    x: Tensor,
    y: Tensor,
    rank_tolerance: float,
    masses: Masses | None = None,
) -> Tensor:
    """Applies `function` to a batch whose ranks may vary, one combination of ranks at a time."""
    x, y = (x, y) if masses is None else with_root_weights(x, y, masses)
    (_, x_values, x_basis), (_, y_values, y_basis) = svd(x), svd(y)
    spectra = x_values.detach(), y_values.detach()
    kept = [values > rank_tolerance * values[:, :1] for values in spectra]
    ranks = torch.stack([mask.sum(1) for mask in kept], dim=1)
    # A basis is accurate to rounding times its set's condition number.
    conditions = [
        (values[:, :1] / values).where(mask, 0.0).amax(1)
        for values, mask in zip(spectra, kept, strict=True)
    ]
    noise = 32 * EPS * (conditions[0] + conditions[1])
    members, results = [], []
    for both in ranks.unique(dim=0):
        index = (ranks == both).all(1).nonzero()[:, 0]
        members.append(index)
        results.append(
            function(_angles(x_basis[index, : both[0]], y_basis[index, : both[1]], noise[index]))
        )
    if len({result.shape[1:] for result in results}) > 1:
        raise ValueError(
            "the sets in x or y differ in rank, so their angles do not stack; pass one at a time"
        )
    return torch.cat(results)[torch.cat(members).argsort()]


def _angles(x_basis: Tensor, y_basis: Tensor, noise: Tensor) -> Angles:
    """A small angle's cosine rounds to 1, so the sines come from a decomposition of their own."""
    overlap = x_basis @ y_basis.mT
    if 0 in overlap.shape:
        none = overlap.flatten(1)
        return Angles(none, none, overlap[..., :0], overlap.mT[..., :0])
    x_weights, cosines, y_weights = svd(overlap)
    if x_basis.shape[1] <= y_basis.shape[1]:
        outside = x_basis - overlap @ y_basis
    else:
        outside = y_basis - overlap.mT @ x_basis
    sines = svd(outside)[1].flip(1)
    return Angles(sines.where(sines > noise[:, None], 0.0), cosines, x_weights, y_weights.mT)


def svd(matrix: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The thin factors U, s and Vᵀ of a batch of matrices.

    torch's gradient divides by differences of singular values. Where they are tied, the vectors may
    rotate freely, and a quantity that is well defined does not depend on that rotation. We set its
    share of the gradient to 0 where torch computes 0/0.
    """
    return _SVD.apply(matrix)


class _SVD(torch.autograd.Function):
    @staticmethod
    def forward(matrix: Tensor) -> tuple[Tensor, ...]:
        return tuple(torch.linalg.svd(matrix, full_matrices=False))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor], output: tuple[Tensor, ...]) -> None:
        ctx.save_for_backward(*inputs, *output)

    @staticmethod
    def backward(ctx: Any, in_left: Tensor, in_values: Tensor, in_right: Tensor) -> Tensor:
        matrix, left, values, right = ctx.saved_tensors
        row, column = values[:, None], values[..., None]
        tie = TIE * values[:, :1, None]
        coupling = (row**2 - column**2).reciprocal().where((row - column).abs() > tie, 0.0)
        inverse = column.reciprocal().where(column > tie, 0.0)
        left_turn, right_turn = left.mT @ in_left, right @ in_right.mT
        core = coupling * ((left_turn - left_turn.mT) * row + column * (right_turn - right_turn.mT))
        beyond_left = (in_left - left @ left_turn) * inverse.mT
        beyond_right = inverse * (in_right - right_turn.mT @ right)
        within = left @ ((core + in_values.diag_embed()) @ right + beyond_right)
        return first_order(within + beyond_left @ right, matrix)
