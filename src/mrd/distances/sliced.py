"""The sliced Wasserstein distance (Bonneel et al. 2015), on POT's transport along a line."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache

import numpy as np
import ot
import torch
from torch import Tensor

from mrd._core.autograd import by_shortcut, root
from mrd._core.geometry import centred, shares
from mrd._core.inputs import Masses
from mrd._core.options import Count, CountOrZero, OneOrMore
from mrd.distances.base import Solved, as_masses
from mrd.distances.transport import unit


@dataclass(frozen=True)
class SlicedWasserstein(Solved):
    """(the mean over directions θ of Wasserstein(p)(x·θ, y·θ)ᵖ)^(1/p), with θ on the unit sphere.

    Args:
        p: the order. The default is POT's, and not that of `Wasserstein`.
        projections: how many directions. The distance is blind to what lies outside their span.
        seed: fixes the directions, which are then those of POT's `sliced_wasserstein_distance`
            on NumPy arrays. With None, each call draws new ones from PyTorch's generator, which
            suits training in more dimensions than there are directions.

    >>> round(float(SlicedWasserstein()([[0.0], [1.0]], [[3.0], [4.0]])), 9)
    3.0
    """

    p: OneOrMore = 2
    projections: Count = 128
    _: KW_ONLY
    seed: CountOrZero | None = 0

    _widest_scale = math.inf

    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        return by_shortcut(self._sliced, None, x, y, *(masses or ()))

    def _sliced(self, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        if self.seed is None:
            directions = torch.nn.functional.normalize(
                x.new_empty(x.shape[2], self.projections).normal_(), dim=0
            )
        else:
            directions = _directions(x.shape[2], self.projections, self.seed, x.device)
        masses = as_masses(weights)
        lines = [points @ directions for points in centred(x, y, masses)]
        length = unit(torch.cat(lines, 1).abs())
        # POT takes one problem a column.
        columns = [(line / length.view(-1, 1, 1)).transpose(0, 1).flatten(1) for line in lines]
        if masses is not None:
            columns += [side.T.repeat_interleave(self.projections, 1) for side in shares(masses)]
        powers = ot.wasserstein_1d(*columns, p=self.p).view(len(x), -1)
        # Some processors round one point's projection differently in different rows.
        rounding = torch.finfo(x.dtype).eps * x.shape[2] ** 0.5
        return length * root(powers.mean(1), self.p, floor=rounding**self.p)


@lru_cache(maxsize=8)
@torch.inference_mode(False)
def _directions(dim: int, count: int, seed: int, device: torch.device) -> Tensor:
    random = np.random.RandomState(seed)
    return torch.from_numpy(ot.sliced.get_random_projections(dim, count, random)).to(device)
