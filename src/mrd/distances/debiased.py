"""MRD without its floor: what a set costs against itself is taken away."""

from dataclasses import KW_ONLY, dataclass
from functools import partial

import torch
from torch import Tensor

from mrd._core import geometry
from mrd._core.derivatives import root
from mrd._core.inputs import Masses
from mrd._core.options import check_choice, check_flag, check_positive
from mrd._core.transforms import can_read, refused
from mrd.distances import discrepancy, in_blocks
from mrd.distances.base import PRECISIONS, Distance
from mrd.kernels import Gaussian, Kernel, check_kernel, is_gaussian
from mrd.solvers.gaussian.by_hand import by_hand, root_and_slope
from mrd.solvers.regression import debiased, ridge_pair
from mrd.solvers.regression.ridge import bears_float32

# D is a difference of terms as large as k(a, a). Below this many roundings of that, it is 0.
RESOLUTION = {torch.float64: 256, torch.float32: 4}


@dataclass(frozen=True)
class DebiasedMRD(Distance):
    """D = ½[mean v_Y(xᵢ) − mean v_Y(yⱼ)] + ½[mean v_X(yⱼ) − mean v_X(xᵢ)].

    v_Y(z) = k(z, z) − k(z, Y)(k(Y, Y) + ρmI)⁻¹k(Y, z) is the ridge objective of reconstructing z
    from y's m points. Two samples of one distribution are apart under the other MRDs, which rewards
    a network for shrinking its output. Here that floor is taken away, so this is the MRD to train
    with. Sets are compared as distributions. A set of over 2,048 points is measured in blocks, in
    linear time.

    Args:
        kernel: k.
        penalty: ρ, on the scale of k(a, a). A lower one weighs thin directions more, and in
            many dimensions the overall scale less.
        unbiased: leave each point of the reconstructing set out in turn, and give the larger set
            the penalty at which it reconstructs as well as the smaller. D then scatters around 0
            for samples of one distribution, and each set needs two points. Otherwise D is never
            negative and is 0 on equal sets, which suits clustering.
        squared: return D itself, sign included, and not sqrt(max(0, D)).
        precision: of the arithmetic. "float32" is quicker. It takes effect
            under a Gaussian kernel with a penalty above 1e-5 · k(a, a).

    >>> x, y = torch.randn(2, 200, 8, generator=torch.Generator().manual_seed(0))
    >>> [round(abs(float(DebiasedMRD()(x, other))), 2) for other in (y, y / 2)]
    [0.0, 0.04]
    """

    kernel: Kernel = Gaussian()
    penalty: float = 0.01
    _: KW_ONLY
    unbiased: bool = True
    squared: bool = True
    precision: str = "float64"

    def __post_init__(self) -> None:
        check_kernel(self.kernel)
        check_positive(self.penalty, "penalty")
        check_flag(self.unbiased, "unbiased")
        check_flag(self.squared, "squared")
        check_choice(self.precision, "precision", PRECISIONS)

    @property
    def closed_form(self) -> bool:
        return True

    @property
    def _working_type(self) -> torch.dtype:
        is_safe = bears_float32(self.kernel, self.penalty)
        return PRECISIONS[self.precision] if is_safe else torch.float64

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        if self.unbiased:
            discrepancy.check_sizes(x, y)
        if in_blocks.are_large(x, y):
            return self._in_blocks(x, y, None)
        if is_gaussian(self.kernel) and can_read(x, y):
            solve = ridge_pair.leave_one_out if self.unbiased else ridge_pair.plug_in
            solver = partial(solve, penalty=self.penalty)
            finish = partial(self._finish_number, len(self.kernel.mixture()), x.dtype)
            value = by_hand(solver, self.kernel, x, y, formula=self._formula, finish=finish)
            if value is not None:
                return value
        return self._formula(self.kernel, x, y)

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        if in_blocks.are_large(x, y):
            return self._in_blocks(x, y, masses)
        return self._formula(self.kernel, x, y, masses)

    def _formula(
        self, kernel: Kernel, x: Tensor, y: Tensor, masses: Masses | None = None
    ) -> Tensor:
        n, m = x.shape[1], y.shape[1]
        if masses is None:
            gram, larger = kernel.joint_gram(x, y), (n > m, m > n)
        else:
            points = torch.cat(kernel.standardise(x, y, masses), 1)
            gram, larger = kernel.gram(points, points), (True, True)
        a, b = geometry.or_even(masses, x, y)
        samples = self._sample(a, "x"), self._sample(b, "y")
        match = larger if self.unbiased else (False, False)
        square = debiased.square(gram, samples, self.penalty, match=match)
        return self._finish(square, gram.detach().diagonal(dim1=1, dim2=2).amax(1))

    def _sample(self, weights: Tensor, name: str) -> debiased.Sample:
        shares = weights / weights.sum(1, keepdim=True)
        if not self.unbiased:
            return debiased.Sample(shares, torch.zeros_like(weights))
        # As in `geometry.self_pairs`, a weight above 1 stands for that many observations.
        sample = debiased.Sample(shares, weights.clamp_min(1).reciprocal())
        alone = sample.observations()[:, None] <= 1 + torch.finfo(weights.dtype).eps ** 0.5
        return sample._replace(shares=refused(alone, f"{name} {discrepancy.ALONE}", shares))

    def _in_blocks(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        squares = DebiasedMRD(
            self.kernel, self.penalty, unbiased=self.unbiased, precision=self.precision
        )
        return self._finish(in_blocks.mean(squares, x, y, masses), x.new_zeros(()))

    def _finish(self, square: Tensor, height: Tensor) -> Tensor:
        if self.squared and self.unbiased:
            return square
        floor = height * (RESOLUTION[square.dtype] * torch.finfo(square.dtype).eps)
        if self.squared:  # The derivatives stay, since the second one is not 0 at equal sets.
            return square - square.detach().where(square <= floor, 0.0)
        return root(square, floor=floor)

    def _finish_number(self, height: int, dtype: torch.dtype, square: float) -> tuple[float, float]:
        """`_finish` for a Python number, with its slope."""
        if self.squared and self.unbiased:
            return square, 1.0
        if square <= height * RESOLUTION[dtype] * torch.finfo(dtype).eps:
            return 0.0, float(self.squared)
        return (square, 1.0) if self.squared else root_and_slope(square)
