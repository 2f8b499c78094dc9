"""The debiased MRD under the energy distance's kernel: the default loss and score."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from mrd._core.autograd import can_read, wants_gradient, with_gradients
from mrd._core.bandwidths import MOST_SWAY, NEGLIGIBLE
from mrd._core.inputs import Masses, PointSet, floating_type
from mrd._core.options import Positive, PositiveOrZero, check_count
from mrd.distances import in_blocks
from mrd.distances.base import Route, Routed
from mrd.solvers import energy_formula
from mrd.solvers.cpu import energy_compiled, lapack
from mrd.solvers.debiased import matched_penalty

MOST_ENTRIES = 2**24  # in the blocks that the formula takes at once
# The compiled code gets these as arguments, since its cache would not see them change.
CONSTANTS = (
    *(energy_formula.ENERGY_WEIGHT, energy_formula.COMPACT, energy_formula.MOST_STRETCH),
    *(energy_formula.ENOUGH, energy_formula.ISOLATED, NEGLIGIBLE, MOST_SWAY),
)


@dataclass(frozen=True)
class EnergyMRD(Routed):
    """D + 0.4 E between an output x and a target y, in units of y's own typical distance.

    E is the unbiased energy distance, and weighs up to four times as much where y has wide gaps. D
    is `DebiasedMRD`'s formula under the same kernel, with weights that sum to 1 in each
    reconstruction. There is no bandwidth, and a far point costs in proportion to its distance. It
    scatters around 0 for two samples of one distribution. The work is in float32 unless a set is in
    float64.

    Args:
        penalty: ρ. A lower one weighs thin directions more, and a high one leaves only E.
        pull: the weight on those of x's points that lie apart from the rest. It gathers strays,
            and in few dimensions raises the value by about 0.001.
        block: larger sets are dealt, by their rows' positions, into blocks of at most this many
            points. The value is then the mean over pairs of blocks, in linear time. Weighted sets
            are measured whole up to 2,048 points.
        logarithmic: take log(1 + d) for each distance d, so that no tail is too heavy to average.
            E's weight is then fixed.

    >>> x, y = torch.randn(2, 100, 8, generator=torch.Generator().manual_seed(0))
    >>> [round(float(EnergyMRD()(output, y)), 1) for output in (x, x / 2, 10 * x)]
    [0.0, 0.1, 4.5]
    """

    penalty: Positive = 0.01
    _: KW_ONLY
    pull: PositiveOrZero = 0.1
    block: int = 128
    logarithmic: bool = False

    closed_form, symmetric, _widest_scale = True, False, math.inf

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.block, "block", least=8)

    def _type_for(self, x: PointSet, y: PointSet) -> torch.dtype:
        is_double = torch.float64 in (floating_type(x, "x"), floating_type(y, "y"))
        return torch.float64 if is_double else torch.float32

    def _in_order(self, real: Tensor, generated: Tensor) -> tuple[Tensor, Tensor]:
        return generated, real

    def _unit(self, real: Tensor) -> Tensor:
        return torch.pdist(real).mean()

    def _routes(self) -> tuple[Route, ...]:
        return self._weighted, self._compiled, self._by_formula

    def _weighted(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor | None:
        if masses is None:
            return None
        if in_blocks.are_large(x, y):
            return in_blocks.mean(self, x, y, masses)
        return self._whole(x, y, masses)

    def _compiled(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor | None:
        n, m = x.shape[1], y.shape[1]
        if self.logarithmic or min(n, m) < 2 or not can_read(x, y):
            return None
        blocks, size, penalties = _layout(self.penalty, self.block, n, m)
        settings = *penalties, float(self.pull), *CONSTANTS
        points = np.concatenate([x.numpy(force=True), y.numpy(force=True)], 1)
        differentiate, threads = wants_gradient(x, y), torch.get_num_threads()
        try:
            with lapack.threads(1):
                outputs = energy_compiled.over_blocks(
                    points, blocks, threads, size, settings, differentiate
                )
        except np.linalg.LinAlgError:  # Repeated outliers make the system singular in float32.
            return self._by_formula(x.double(), y.double())
        values, gradients = map(torch.from_numpy, outputs)
        if not differentiate:
            return values
        in_both = gradients[:, :n], gradients[:, n:]
        return with_gradients(values, (x, y), in_both, formula=self._by_formula)

    def _by_formula(self, x: Tensor, y: Tensor, masses: Masses | None = None) -> Tensor:
        if max(x.shape[1], y.shape[1]) <= self.block:
            return self._whole(x, y)
        rows = _dealt(self.block, x.shape[1], y.shape[1], x.device)
        xs, ys = (points[:, each].flatten(0, 1) for points, each in zip((x, y), rows, strict=True))
        step = max(1, MOST_ENTRIES // (2 * max(xs.shape[1], ys.shape[1])) ** 2)
        values = [*map(self._whole, xs.split(step), ys.split(step))]
        return torch.cat(values).view(len(x), -1).mean(1)

    def _whole(self, x: Tensor, y: Tensor, masses: Masses | None = None) -> Tensor:
        return energy_formula.between(x, y, masses, self.penalty, self.pull, self.logarithmic)


def _dealt(block: int, n: int, m: int, device: torch.device) -> list[Tensor]:
    """Each set's rows, as (blocks, points). A set that runs out of rows starts again."""
    count, dealt = math.ceil(max(n, m) / block), []
    # In a sparse block every point would look like an outlier, so the output's blocks are filled.
    for total, least in (n, math.ceil(m / count)), (m, block // 4):
        size = max(math.ceil(total / count), min(total, least))
        # Steps of the golden ratio spread sorted or periodic rows evenly over the blocks.
        order = (torch.arange(total, device=device) * 2654435769 % 2**32).argsort()
        dealt.append(order[torch.arange(count * size, device=device) % total].view(count, size))
    return dealt


@lru_cache(maxsize=16)
def _layout(penalty: float, block: int, n: int, m: int) -> tuple[np.ndarray, int, list[float]]:
    """For the compiled route: the blocks' rows among all points, x's share of them, and each λ."""
    x_rows, y_rows = _dealt(block, n, m, torch.device("cpu"))
    sizes = x_rows.shape[1], y_rows.shape[1]
    penalties = [
        size * matched_penalty(penalty, size, min(sizes), energy_formula.TYPICAL_COST)
        for size in sizes
    ]
    return torch.cat([x_rows, y_rows + n], 1).numpy(), sizes[0], penalties
