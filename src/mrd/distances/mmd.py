"""The maximum mean discrepancy (Gretton et al. 2012)."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

import torch
from torch import Tensor

from mrd._core.derivatives import root, with_gradients
from mrd._core.geometry import centred
from mrd._core.inputs import Masses
from mrd._core.options import check_choice, check_flag
from mrd._core.transforms import can_read
from mrd.distances import discrepancy
from mrd.distances.base import PRECISIONS, Distance
from mrd.kernels import Gaussian, Kernel, Linear, check_kernel, is_gaussian
from mrd.solvers.gaussian.sums import gaussian_discrepancy


@dataclass(frozen=True)
class MMD(Distance):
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
    precision: str = "float64"

    def __post_init__(self) -> None:
        check_kernel(self.kernel)
        check_flag(self.unbiased, "unbiased")
        check_flag(self.squared, "squared")
        check_choice(self.precision, "precision", PRECISIONS)

    @property
    def closed_form(self) -> bool:
        return True

    @property
    def _working_type(self) -> torch.dtype:
        return PRECISIONS[self.precision]

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        if self.unbiased:
            discrepancy.check_sizes(x, y)
        kernel = self.kernel
        if isinstance(kernel, Linear):
            return self._of_means(x, y)
        if is_gaussian(kernel) and can_read(x, y):
            return self._fused(kernel, x, y)
        return self._formula(kernel, x, y)

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        x, y = centred(x, y, masses) if isinstance(self.kernel, Linear) else (x, y)
        return self._formula(self.kernel, x, y, masses)

    def _formula(
        self, kernel: Kernel, x: Tensor, y: Tensor, masses: Masses | None = None
    ) -> Tensor:
        x, y = kernel.standardise(x, y) if masses is None else kernel.standardise(x, y, masses)
        diagonals = (kernel.diagonal(x), kernel.diagonal(y)) if self.unbiased else None
        found = discrepancy.between(kernel.gram, x, y, masses, diagonals)
        return found.value(squared=self.squared, unbiased=self.unbiased)

    def _of_means(self, x: Tensor, y: Tensor) -> Tensor:
        """From the means directly: far from the origin, inner products would cancel."""
        square = (x.mean(1) - y.mean(1)).square().sum(-1)
        if self.unbiased:
            square = square - x.var(1).sum(-1) / x.shape[1] - y.var(1).sum(-1) / y.shape[1]
        rounding = 64 * torch.finfo(x.dtype).eps * x.detach().abs().amax((1, 2))
        return square if self.squared else root(square, floor=rounding**2)

    def _fused(self, kernel: Gaussian, x: Tensor, y: Tensor) -> Tensor:
        if isinstance(kernel.bandwidth, (str, Tensor)):
            x, y = kernel.standardise(x, y)
            kernel = replace(kernel, bandwidth=1.0, scale=1.0)
            if not can_read(x, y):  # The bandwidth has a derivative in forward mode.
                return self._formula(kernel, x, y)
        if not (fused := gaussian_discrepancy(kernel, x, y, self.unbiased)):
            return self._formula(kernel, x, y)
        square, within, gradients = fused
        found = discrepancy.Discrepancy(square, within)
        value = found.value(squared=self.squared, unbiased=self.unbiased)
        if not gradients:
            return value.clone()
        factor = 1.0 if self.squared else (0.5 / value).nan_to_num_(posinf=0.0)
        return with_gradients(value, (x, y), gradients, factor, partial(self._formula, kernel))
