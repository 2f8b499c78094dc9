"""The typical distances between two batches of sets, from which a kernel takes its width."""

import math
from collections.abc import Callable
from functools import reduce

import torch
from torch import Tensor

from mrd._core import memory
from mrd._core.autograd import can_read, is_eager, root
from mrd._core.geometry import (
    block_rows,
    by_products,
    distinct_pairs,
    euclidean,
    shares,
    sum_over_pairs,
)
from mrd._core.inputs import Masses

# The trimmed mean leaves out distances above `WILD` times the typical one. It does so `ROUNDS`
# times, since the largest outlier masks the next. The typical distance is the power mean of order ½
# of those that are not 0, which one outlier cannot dominate even in a set of three.
WILD, ROUNDS = 6, 3
NEGLIGIBLE, MOST_SWAY = 0.01, 1.5


def typical_distances(
    table: Tensor, shares: Tensor, count: Tensor, otherwise: Tensor
) -> tuple[Tensor, Tensor]:
    """The geometric and plain mean of a set's own distances, as (batch, 1, 1), if any is not 0.

    Both leave out near copies, whose distance is below `NEGLIGIBLE` times the geometric mean, and
    outliers. An outlier lies over 1 / `NEGLIGIBLE` times that mean away, or so far that as one of
    `count` points it would raise the mean by a factor above `MOST_SWAY`.
    """
    weights = shares[..., None] * shares[:, None] * (table > 0)
    is_spread = weights.sum((1, 2), keepdim=True) > 0
    weights, logs = weights.where(is_spread, 1.0), table.where(table > 0, 1.0).log()

    def mean(values: Tensor = logs) -> Tensor:
        return (weights * values).sum((1, 2), keepdim=True) / weights.sum((1, 2), keepdim=True)

    weights = weights * (logs > mean() + math.log(NEGLIGIBLE))
    reach = (count[..., None] * (math.log(MOST_SWAY) / 2)).clamp_max(-math.log(NEGLIGIBLE))
    weights = weights * (logs < mean() + reach)
    return mean().exp().where(is_spread, otherwise), mean(table)


def pooled_variance(x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
    """The sample variance of both sets together, summed over the coordinates."""
    points = torch.cat([x, y], dim=1)
    if masses is None:
        return points.var(dim=1).sum(-1)
    weights = torch.cat(masses, dim=1)
    mass = weights.sum(1)
    mean = weights[:, None] @ points / mass.view(-1, 1, 1)
    scatter = (weights * (points - mean).square().sum(-1)).sum(1)
    pairs = distinct_pairs(weights).maximum(torch.finfo(x.dtype).eps * mass.square())
    return scatter * mass / pairs


def median_distance(x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
    """The median of ‖xᵢ − yⱼ‖, midway between two if need be. Where that is 0, their mean."""
    if is_eager(x, y):
        remedy = 'The "mean" and "pooled" bandwidths need none.'
        memory.require_between(x, y, 6, remedy)
    distances = euclidean(x.detach(), y.detach()).flatten(1)
    if masses is None:
        middle = torch.stack([distances.median(1)[1], distances.neg().median(1)[1]], 1)
    else:
        a, b = (share.detach().double() for share in shares(masses))
        order = distances.argsort(1)
        below = (a[..., None] * b[:, None]).flatten(1).gather(1, order).cumsum(1)
        places = torch.stack([(below < 0.5 + margin).sum(1) for margin in (-1e-12, 1e-12)], 1)
        middle = order.gather(1, places)
    rows, columns = middle[..., None] // y.shape[1], middle[..., None] % y.shape[1]
    gaps = x.take_along_dim(rows, 1) - y.take_along_dim(columns, 1)
    median = root(gaps.square().sum(-1)).mean(1)
    if can_read(median) and median.all():
        return median
    return median.where(median != 0, mean_distance(x, y, masses))


def mean_distance(x: Tensor, y: Tensor, masses: Masses | None, *, trim: bool = False) -> Tensor:
    """The mean of ‖xᵢ − yⱼ‖ over centred sets, in bounded memory. `WILD` says what `trim` omits."""
    table = by_products(x, y) if x.shape[1] <= block_rows(y) else None

    def summed(function: Callable[[Tensor], Tensor]) -> Tensor:
        def entries(a: Tensor, b: Tensor) -> Tensor:
            return function(by_products(a, b) if table is None else table)

        return sum_over_pairs(entries, x, y, masses and shares(masses))

    def mean(function: Callable[[Tensor], Tensor], counts: Callable[[Tensor], Tensor]) -> Tensor:
        # The count is a function of the distances too, so that weights get their gradients.
        count = summed(lambda d: 0 * d + counts(d))
        return summed(lambda d: function(d) * counts(d)) / count.clamp_min(1e-30)

    @torch.no_grad()
    def lowered(limit: Tensor) -> Tensor:
        roots = mean(lambda d: d.detach().sqrt(), lambda d: (d > 0) & (d <= limit))
        return WILD * roots.detach().square().view(-1, 1, 1)

    pairs = 1 if masses else x.shape[1] * y.shape[1]
    if trim and can_read(x, y, *(masses or ())):
        with torch.no_grad():
            trim = bool((_diameter(x, y, table) > WILD * (summed(torch.sqrt) / pairs) ** 2).any())
    if not trim:
        return summed(lambda d: d) / pairs
    limit = x.new_full((), math.inf)
    for _ in range(ROUNDS):
        limit = lowered(limit)
    return mean(lambda d: d, lambda d: d <= limit)


@torch.no_grad()
def _diameter(x: Tensor, y: Tensor, table: Tensor | None) -> Tensor:
    """The longest distance between the sets."""
    parts = (by_products(rows, y) for rows in x.split(block_rows(y), 1))
    return reduce(
        torch.maximum, (block.amax((1, 2)) for block in (parts if table is None else [table]))
    )
