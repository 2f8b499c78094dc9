"""The Representation Subspace Distance (Chen, Wang, Wang and Long 2021)."""

from dataclasses import KW_ONLY, dataclass

import torch
from torch import Tensor

from mrd._core.autograd import root
from mrd._core.inputs import Masses
from mrd._core.options import PositiveOrZero, Share
from mrd.distances.subspace import RANK_TOLERANCE, TIE, Angles, OfSubspaces, over_angles


@dataclass(frozen=True)
class RSD(OfSubspaces):
    """Σ sin θᵢ + γ ‖ |Pₓ| − |Pᵧ| ‖, over the principal angles θ between the sets' row spaces.

    With Uₓ and Uᵧ the sets' singular directions as columns, UₓᵀUᵧ = Pₓ diag(cos θ) Pᵧᵀ. The second
    term is the paper's bases mismatch penalty: entrywise absolute values, Frobenius norm, not
    squared. Columns of P are not determined where angles are equal, so those are left out of it; if
    the ranks differ, the shorter P is padded with zero rows.

    Without the penalty this is a metric on subspaces of one dimension. It is 0 if one subspace
    contains the other, so it needs fewer points than dimensions.

    Args:
        mismatch_penalty: γ.
        rank_tolerance: see `principal_angles`.
    """

    mismatch_penalty: PositiveOrZero = 0.0
    _: KW_ONLY
    rank_tolerance: Share = RANK_TOLERANCE

    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        return over_angles(self._from_angles, x, y, self.rank_tolerance, masses)

    def _from_angles(self, angles: Angles) -> Tensor:
        total = angles.sines.sum(1)
        return total + self.mismatch_penalty * _mismatch(angles) if self.mismatch_penalty else total


def _mismatch(angles: Angles) -> Tensor:
    rows = max(angles.x_weights.shape[1], angles.y_weights.shape[1])
    x_weights, y_weights = (
        # PyTorch 2.5 cannot pad the empty weights of a set of rank 0.
        torch.cat(
            [
                weights.abs(),
                weights.new_zeros(len(weights), rows - weights.shape[1], weights.shape[2]),
            ],
            1,
        )
        for weights in (angles.x_weights, angles.y_weights)
    )
    cosines = angles.cosines.detach()
    alone = ((cosines[:, None] - cosines[..., None]).abs() <= TIE).sum(1) == 1
    determined = alone & (cosines > TIE) & (angles.sines > 0)
    return root(((x_weights - y_weights).square().sum(1) * determined).sum(1))
