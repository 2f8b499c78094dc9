"""The geodesic distance between subspaces."""

from dataclasses import dataclass

from torch import Tensor

from mrd._core.autograd import root
from mrd._core.inputs import Masses
from mrd._core.options import Share
from mrd.distances.subspace import RANK_TOLERANCE, OfSubspaces, over_angles


@dataclass(frozen=True, kw_only=True)
class Geodesic(OfSubspaces):
    """sqrt(Σ θᵢ²), over the principal angles θ between the sets' row spaces, in radians.

    It is 0 if one subspace contains the other. `principal_angles` describes `rank_tolerance`.
    """

    rank_tolerance: Share = RANK_TOLERANCE

    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        squares = over_angles(
            lambda angles: angles.radians().square().sum(1), x, y, self.rank_tolerance, masses
        )
        return root(squares)
