"""The energy distance (Székely and Rizzo 2013)."""

from dataclasses import dataclass

from torch import Tensor

from mrd._core.geometry import euclidean
from mrd._core.inputs import Masses
from mrd.distances import discrepancy
from mrd.distances.base import Route, Routed


@dataclass(frozen=True, kw_only=True)
class Energy(Routed):
    """sqrt(max(0, E)), where E = 2 mean ‖xᵢ − yⱼ‖ − mean ‖xᵢ − xⱼ‖ − mean ‖yᵢ − yⱼ‖.

    It is an MMD with no bandwidth to choose. On a line it is SciPy's `energy_distance`, and
    GeomLoss's "energy" is E / 2.

    Args:
        unbiased: leave i = j out of the last two means. Each set then needs two points, and E can
            be negative.
        squared: return E itself, sign included.

    >>> float(Energy()([[0.0]], [[2.0]]))
    2.0
    """

    unbiased: bool = False
    squared: bool = False

    closed_form = True

    def _routes(self) -> tuple[Route, ...]:
        return (self._by_formula,)

    def _by_formula(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        zeros = (x.new_zeros(()), y.new_zeros(())) if self.unbiased else None
        return discrepancy.between(lambda a, b: -euclidean(a, b), x, y, masses, zeros, self.squared)
