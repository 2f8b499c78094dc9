"""The simplified MRD (Qiao and Fan 2025, Definitions 3.8 and 3.12)."""

from dataclasses import dataclass

from torch import Tensor

from mrd._core.inputs import check_positive
from mrd.distances.mutual import MutualRegression
from mrd.solvers import ridge
from mrd.solvers.regression import Fit, Regression


@dataclass(frozen=True)
class SimplifiedMRD(MutualRegression):
    """sqrt(w₁‖X − S₁₂ᵀY‖² / a + w₂‖Y − S₂₁ᵀX‖² / b) at the two ridge solutions.

    S₁₂ = (YYᵀ + λI)⁻¹YXᵀ and S₂₁ = (XXᵀ + λI)⁻¹XYᵀ, with λ = `penalty`, which is not added to the
    value. `MutualRegression` describes the other symbols and arguments. Ridge regression shrinks,
    so a set is at a positive distance from itself.
    """

    penalty: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self.penalty, "penalty", or_zero=True)

    def _fit(self, problem: Regression) -> Fit:
        return ridge.solve(problem, self.penalty)

    def _fit_gram(self, gram: Tensor, cross: Tensor, total: Tensor) -> Fit:
        # The trace bounds the condition number, and an explicit inverse needs a modest one.
        if self.penalty > 1e-5 * gram.shape[1] * float(gram.diagonal(dim1=1, dim2=2).max()):
            return ridge.solve_gram(gram, cross, total, self.penalty)
        return super()._fit_gram(gram, cross, total)
