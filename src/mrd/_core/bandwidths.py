"""The typical distances between two batches of sets, from which a kernel takes its width."""

import torch
from torch import Tensor

from mrd._core import memory
from mrd._core.derivatives import root, wants_gradient, with_gradients
from mrd._core.geometry import block_rows, distinct_pairs, euclidean, shared_point, shares
from mrd._core.inputs import Masses
from mrd._core.sums import total
from mrd._core.transforms import can_read, is_eager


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
    return median.where(median != 0, mean_distance(x, y, masses, detach=False))


def mean_distance(x: Tensor, y: Tensor, masses: Masses | None = None, *, detach: bool) -> Tensor:
    """The mean of ‖xᵢ − yⱼ‖ over centred sets, in bounded memory."""
    share = 1 / (x.shape[1] * y.shape[1]) if masses is None else 1.0
    masses = masses and shares(masses)
    if detach:
        x, y, masses = x.detach(), y.detach(), masses and (masses[0].detach(), masses[1].detach())

    def formula(x: Tensor, y: Tensor) -> Tensor:
        return total(euclidean, x, y, masses) * share

    if not can_read(x, y, *(masses or ())) or wants_gradient(*(masses or ())):
        return formula(x, y)
    value, *gradients = _summed_distances(x, y, masses, wants_gradient(x, y))
    if not gradients:
        return value * share
    return with_gradients(value * share, (x, y), tuple(gradients), share, formula)


@torch.no_grad()
def _summed_distances(
    x: Tensor, y: Tensor, masses: Masses | None, differentiate: bool
) -> tuple[Tensor, ...]:
    """By matrix products, which is quicker. The two gradients follow it if they are wanted."""
    y_norms = y.square().sum(-1)[:, None]
    value, x_gradient, y_gradient = x.new_zeros(len(x)), torch.zeros_like(x), torch.zeros_like(y)
    step = block_rows(y)
    # Small results kept between large temporaries would fragment the heap, so none is kept.
    for start in range(0, x.shape[1], step):
        rows = slice(start, start + step)
        block = x[:, rows]
        norms = block.square().sum(-1, keepdim=True) + y_norms
        squares = torch.baddbmm(norms, block, y.mT, alpha=-2)
        # A mask of floats is vectorised, where one of booleans is not.
        distances = squares.mul_(norms.mul_(shared_point(x.dtype)).lt_(squares)).sqrt_()
        weights = None if masses is None else masses[0][:, rows, None] * masses[1][:, None]
        value += (distances if weights is None else distances * weights).sum((1, 2))
        if differentiate:
            inverse = distances.reciprocal_().nan_to_num_(posinf=0.0, neginf=0.0)
            inverse = inverse if weights is None else inverse.mul_(weights)
            x_gradient[:, rows] += _pull(block, y, inverse)
            y_gradient += _pull(y, block, inverse.mT)
    return (value, x_gradient, y_gradient) if differentiate else (value,)


def _pull(a: Tensor, b: Tensor, weights: Tensor) -> Tensor:
    """Σⱼ weightsᵢⱼ (aᵢ − bⱼ)."""
    return torch.baddbmm(a * weights.sum(-1, keepdim=True), weights, b, alpha=-1)
