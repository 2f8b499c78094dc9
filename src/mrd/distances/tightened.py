"""The tightened MRD (Qiao and Fan 2025, Definitions 3.7 and 3.11)."""

from dataclasses import dataclass

from mrd.distances.mutual import MutualRegression
from mrd.solvers import search
from mrd.solvers.problem import Fit, Regression


@dataclass(frozen=True)
class TightenedMRD(MutualRegression):
    """min of sqrt(w₁‖X − S₁₂ᵀY‖² + w₂‖Y − S₂₁ᵀX‖²) over ‖S₁₂‖ ≤ 1 and ‖S₂₁‖ ≤ 1.

    Every norm is Frobenius's; `MutualRegression` describes the symbols and the arguments. This is
    an upper bound on `MRD` and not a pseudometric: a set of rank above 1 is at a positive distance
    from itself, because the identity matrix breaks the constraint.
    """

    def _fit(self, problem: Regression) -> Fit:
        return search.in_frobenius_ball(problem)
