"""MRD without its floor: what a set costs against itself is taken away."""

from dataclasses import KW_ONLY, dataclass
from functools import partial

import torch
from torch import Tensor

from mrd._core.autograd import root
from mrd._core.inputs import Masses
from mrd._core.options import Positive
from mrd.distances import in_blocks
from mrd.distances.base import PRECISIONS, Precision, Route, Routed
from mrd.kernels import Gaussian, Kernel, check_kernel, is_gaussian
from mrd.solvers import debiased
from mrd.solvers.cpu import ridge_pair
from mrd.solvers.cpu.gaussian import by_hand
from mrd.solvers.ridge import bears_float32

# D is a difference of terms as large as k(a, a). Below this many roundings of that, it is 0.
RESOLUTION = {torch.float64: 256, torch.float32: 4}


@dataclass(frozen=True)
class DebiasedMRD(Routed):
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
    penalty: Positive = 0.01
    _: KW_ONLY
    unbiased: bool = True
    squared: bool = True
    precision: Precision = "float64"

    closed_form = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_kernel(self.kernel)

    @property
    def _working_type(self) -> torch.dtype:
        is_safe = bears_float32(self.kernel, self.penalty)
        return PRECISIONS[self.precision] if is_safe else torch.float64

    def _routes(self) -> tuple[Route, ...]:
        return self._in_blocks, self._by_hand, self._by_formula

    def _in_blocks(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor | None:
        if not in_blocks.are_large(x, y):
            return None
        squares = DebiasedMRD(
            self.kernel, self.penalty, unbiased=self.unbiased, precision=self.precision
        )
        return self._finish(in_blocks.mean(squares, x, y, masses), 0.0)

    def _by_hand(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor | None:
        if masses or not is_gaussian(self.kernel) or min(x.shape[1], y.shape[1]) < 2:
            return None
        solve = ridge_pair.leave_one_out if self.unbiased else ridge_pair.plug_in
        solve = partial(solve, penalty=self.penalty)
        square = by_hand(solve, self.kernel, x, y, lambda *inputs: self._square(*inputs)[0])
        return None if square is None else self._finish(square, len(self.kernel.mixture()))

    def _by_formula(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        return self._finish(*self._square(self.kernel, x, y, masses))

    def _square(
        self, kernel: Kernel, x: Tensor, y: Tensor, masses: Masses | None = None
    ) -> tuple[Tensor, Tensor]:
        """D, and the largest k(a, a)."""
        samples = debiased.samples(x, y, masses, self.unbiased)
        n, m, points = x.shape[1], y.shape[1], torch.cat(kernel.standardise(x, y, masses), 1)
        gram, larger = kernel.gram(points, points), (True, True) if masses else (n > m, m > n)
        match = larger if self.unbiased else (False, False)
        square = debiased.square(gram, samples, self.penalty, match=match)
        return square, gram.detach().diagonal(dim1=1, dim2=2).amax(1)

    def _finish(self, square: Tensor, height: Tensor | float) -> Tensor:
        if self.squared and self.unbiased:
            return square
        floor = height * (RESOLUTION[square.dtype] * torch.finfo(square.dtype).eps)
        if self.squared:  # The derivatives stay, since the second one is not 0 at equal sets.
            return square - square.detach().where(square <= floor, 0.0)
        return root(square, floor=floor)
