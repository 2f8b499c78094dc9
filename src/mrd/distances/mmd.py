"""The maximum mean discrepancy (Gretton et al. 2012)."""

from dataclasses import KW_ONLY, dataclass

import torch
from torch import Tensor

from mrd._core.autograd import root
from mrd._core.geometry import centred
from mrd._core.inputs import Masses
from mrd.distances import discrepancy
from mrd.distances.base import PRECISIONS, Precision, Route, Routed
from mrd.kernels import Gaussian, Kernel, Linear, check_kernel


@dataclass(frozen=True)
class MMD(Routed):
    """sqrt(max(0, M)), where M = mean k(xᵢ, xⱼ) + mean k(yᵢ, yⱼ) − 2 mean k(xᵢ, yⱼ).

    Args:
        kernel: k.
        unbiased: leave i = j out of the first two means. Each set then needs two points, and M
            can be negative.
        squared: return M itself, sign included.
        precision: of the arithmetic. "float32" is quicker, and M then errs by about 1e-7 of the
            kernel's values, which hides distances below about 0.001 for a Gaussian kernel.

    >>> float(MMD(Linear())([[0.0], [2.0]], [[4.0]]))  # the distance between the means
    3.0
    """

    kernel: Kernel = Gaussian()
    _: KW_ONLY
    unbiased: bool = False
    squared: bool = False
    precision: Precision = "float64"

    closed_form = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_kernel(self.kernel)

    @property
    def _working_type(self) -> torch.dtype:
        return PRECISIONS[self.precision]

    def _routes(self) -> tuple[Route, ...]:
        return self._by_means, self._by_formula

    def _by_means(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor | None:
        """For the linear kernel, whose inner products would cancel far from the origin."""
        if masses or not isinstance(self.kernel, Linear) or min(x.shape[1], y.shape[1]) < 2:
            return None
        square = (x.mean(1) - y.mean(1)).square().sum(-1)
        if self.unbiased:
            square = square - x.var(1).sum(-1) / x.shape[1] - y.var(1).sum(-1) / y.shape[1]
        rounding = 64 * torch.finfo(x.dtype).eps * x.detach().abs().amax((1, 2))
        return square if self.squared else root(square, floor=rounding**2)

    def _by_formula(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        kernel = self.kernel
        x, y = (centred if isinstance(kernel, Linear) else kernel.standardise)(x, y, masses)
        diagonals = (kernel.diagonal(x), kernel.diagonal(y)) if self.unbiased else None
        return discrepancy.between(kernel.gram, x, y, masses, diagonals, self.squared)
