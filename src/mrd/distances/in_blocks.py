"""A distance between large sets, as its mean over pairs of random blocks of them.

Time and memory grow only linearly with the number of points. The blocks follow from the points
themselves, so the same sets give the same value in any order, and equal sets get equal blocks.
"""

import math
import zlib
from functools import partial

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from mrd._core.autograd import Formula, by_shortcut, is_eager, lifted, uncompiled
from mrd._core.inputs import Masses
from mrd.distances.base import Distance
from mrd.kernels import Linear, is_learnt

MOST_POINTS = 2048


def are_large(x: Tensor, y: Tensor) -> bool:
    return max(x.shape[1], y.shape[1]) > MOST_POINTS


@uncompiled
def mean(distance: Distance, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
    """(batch,) means. The distance must compare sets as distributions."""
    inputs = x, y, *(masses or ())

    def solve(*inputs: Tensor) -> tuple[Tensor]:
        pairs = zip(*inputs, strict=True)
        return (torch.stack([_of_pair(distance, *pair) for pair in pairs]),)

    return (solve(*inputs) if is_eager(*inputs) else lifted(solve, *inputs))[0]


def _of_pair(distance: Distance, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
    x_weights, y_weights = weights or (None, None)
    xs, ys = _blocks(x, x_weights), _blocks(y, y_weights)
    measure: Formula = distance._of_tensors
    # Neither way keeps a block's matrices, but only the slower one reaches a kernel's parameters.
    if is_learnt(getattr(distance, "kernel", Linear()), x[None, :2], y[None, :2]):
        measure = partial(checkpoint, measure, use_reentrant=False)
    else:
        measure = partial(by_shortcut, measure, measure)
    values = []
    for index in range(max(len(xs), len(ys))):
        parts = zip(xs[index % len(xs)], ys[index % len(ys)], strict=True)
        values.append(measure(*(tensor[None] for both in parts for tensor in both)))
    return torch.cat(values).mean()


def _blocks(points: Tensor, weights: Tensor | None) -> list[tuple[Tensor, ...]]:
    """Each block's points, and its weights if the set has any."""
    if weights is None:
        count = math.ceil(len(points) / MOST_POINTS)
        return [(block,) for block in points[_shuffled(points)].tensor_split(count)]
    points, weights = points[weights > 0], weights[weights > 0]
    # A block that happened to hold a very heavy point would be unlike the set, so all share those.
    is_heavy = weights > 4 * weights.sum() / min(len(weights), MOST_POINTS)
    heavy, light = is_heavy.nonzero()[:, 0], (~is_heavy).nonzero()[:, 0]
    count = math.ceil(len(light) / (MOST_POINTS - len(heavy)))
    weights = weights.where(~is_heavy, weights / count)
    dealt = light[_shuffled(points[light])].tensor_split(count)
    return [
        (points[rows], weights[rows])
        for rows in (torch.cat([heavy, light_rows]) for light_rows in dealt)
    ]


def _shuffled(points: Tensor) -> Tensor:
    """A random order of the rows, which depends on the points but not on their given order."""
    points, random = points.detach().cpu().double(), torch.Generator().manual_seed(0)
    direction = torch.randn(points.shape[1], dtype=torch.float64, generator=random, device="cpu")
    # Not a matrix product, whose rounding depends on where a row stands.
    places, order = torch.cat([(rows * direction).sum(1) for rows in points.split(4096)]).sort()
    random.manual_seed(zlib.crc32(places.numpy().tobytes()))
    return order[torch.randperm(len(order), generator=random, device="cpu")]
