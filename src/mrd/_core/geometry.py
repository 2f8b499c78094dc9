"""Euclidean quantities of batched point sets, of shape (batch, points, dim)."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from mrd._core.autograd import can_read, is_eager, refused, root, wants_gradient, with_gradients
from mrd._core.inputs import Masses

BLOCK_ENTRIES = 2**19
# Away from a CPU's caches, each block is a cost: more launches, or a longer graph to compile.
LARGER_BLOCKS = 32
# Expanding ‖a − b‖² errs by about 1e-16 · ‖a‖². Within this many squared bandwidths of the origin,
# a Gaussian kernel can bear that.
FARTHEST_SQUARE = 1e3
MOST_DIMENSIONS_FOR_DIFFERENCES = 4
Entries = Callable[[Tensor, Tensor], Tensor]  # from two batches of points to (batch, n, m)


def shared_point(dtype: torch.dtype) -> float:
    """The share of the squared norms below which an expanded ‖a − b‖² counts as 0.

    Rounding leaves a shared point a tiny squared distance, which a root would magnify.
    """
    return 1e-14 if dtype == torch.float64 else 1e-6


def centred(x: Tensor, y: Tensor, masses: Masses | None = None) -> tuple[Tensor, Tensor]:
    """Both sets moved to the origin together, so that expanding ‖a − b‖² loses few digits."""
    origin = inner_point(x, masses and masses[0])
    return x - origin, y - origin


def inner_point(points: Tensor, weights: Tensor | None = None) -> Tensor:
    """The median of nine evenly spread rows, which outliers cannot move, as (batch, 1, dim)."""
    points = points.detach()
    if weights is None:
        rows = points[:, :: -(-points.shape[1] // 9)]
    else:
        below = weights.detach().cumsum(1)
        marks = below[:, -1:] * torch.linspace(1 / 18, 17 / 18, 9, device=points.device)
        rows = points.take_along_dim((below[:, None] < marks[..., None]).sum(2, keepdim=True), 1)
    return rows.sort(1).values[:, rows.shape[1] // 2, None]


def in_unit_range(*sets: Tensor) -> tuple[list[Tensor], Tensor]:
    """The sets over their largest coordinate, and that, as a constant of shape (batch, 1, 1)."""
    largest = torch.cat(sets, 1).detach().abs().amax((1, 2), keepdim=True)
    largest = largest.masked_fill(largest == 0, 1.0)
    return [points / largest for points in sets], largest


def _from_differences(a: Tensor, b: Tensor) -> Tensor:
    return torch.cdist(a.detach(), b.detach(), compute_mode="donot_use_mm_for_euclid_dist")


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Accurate however close the points are.

    The values come from differences, and the derivatives from a matrix product, since those of
    `torch.cdist` take n · m · dim numbers on a GPU and stop at the first order.
    """
    exact = _from_differences(a, b).square()
    if is_eager(a, b) and not wants_gradient(a, b):
        return exact
    a, b = centred(a, b)
    norms = a.square().sum(-1)[..., None] + b.square().sum(-1)[:, None]
    expanded = torch.baddbmm(norms, a, b.mT, alpha=-2)
    return exact + (expanded - expanded.detach())


def euclidean(a: Tensor, b: Tensor) -> Tensor:
    """All distances, with gradient 0 at distance 0."""
    if is_eager(a, b) and not wants_gradient(a, b):
        return _from_differences(a, b)
    return root(squared_distances(a, b))


def by_products(a: Tensor, b: Tensor) -> Tensor:
    """All distances between points near the origin, by one product and no branch on values."""
    norms = a.square().sum(-1)[..., None] + b.square().sum(-1)[:, None]
    squares = torch.baddbmm(norms, a, b.mT, alpha=-2)
    # A mask of floats is vectorised, where one of booleans is not.
    if is_eager(a, b) and not wants_gradient(a, b):
        return squares.mul_(norms.mul_(shared_point(a.dtype)).lt_(squares)).sqrt_()
    # The root never sees a 0, where its slope is infinite.
    apart = (squares.detach() - shared_point(a.dtype) * norms.detach()).sign().clamp_min(0)
    return (squares * apart + (1 - apart)).sqrt() * apart


def near_origin(a: Tensor, b: Tensor) -> Tensor:
    """`by_products`, but for few dimensions, where many points are too close for a product."""
    if a.shape[2] > MOST_DIMENSIONS_FOR_DIFFERENCES:
        return by_products(a, b)
    return root((a[:, :, None] - b[:, None]).square().sum(3), floor=torch.finfo(a.dtype).tiny)


@torch.no_grad()
def distance_table(a: Tensor, b: Tensor) -> Tensor:
    """All distances in float64, with no gradient, and right to about 1e-12 of each.

    In many dimensions a matrix product is quicker than differences, but loses the digits of close
    pairs. Those pairs are taken again.
    """
    if a.shape[2] <= MOST_DIMENSIONS_FOR_DIFFERENCES or not a.is_cpu:
        return _from_differences(a, b)
    near_a, near_b = centred(a, b)
    a_norms, b_norms = (torch.linalg.vecdot(points, points) for points in (near_a, near_b))
    norms = a_norms.unsqueeze(2) + b_norms.unsqueeze(1)
    squares = torch.baddbmm(norms, near_a, near_b.mT, alpha=-2)
    if not (margins := torch.sub(squares, norms, alpha=1e-3, out=norms)).min() > 0:
        items, rows, columns = (margins <= 0).nonzero(as_tuple=True)
        if len(items) * a.shape[2] > max(squares.numel(), BLOCK_ENTRIES):
            return _from_differences(a, b)
        squares[items, rows, columns] = (a[items, rows] - b[items, columns]).square().sum(1)
    return squares.sqrt_()


def block_rows(other: Tensor, *, large: bool = False) -> int:
    """How many rows can face all of `other` in a block of bounded size."""
    entries = BLOCK_ENTRIES * (1 if can_read(other) and not large else LARGER_BLOCKS)
    return max(1, entries // (other.shape[0] * other.shape[1]))


def shares(masses: Masses) -> Masses:
    """Weights that sum to 1 in each set."""
    a, b = (weights / weights.sum(1, keepdim=True) for weights in masses)
    return a, b


def or_even(masses: Masses | None, x: Tensor, y: Tensor) -> Masses:
    return masses or (x.new_ones(x.shape[:2]), y.new_ones(y.shape[:2]))


def self_pairs(weights: Tensor) -> Tensor:
    """Of the w² pairs that a point of weight w makes with itself, those that an estimate omits.

    A weight above 1 stands for that many observations, and a lesser one for a single observation.
    So whole weights act as repeats, and the scale of weights below 1 does not matter.
    """
    return torch.minimum(weights, weights.square())


def distinct_pairs(weights: Tensor) -> Tensor:
    """n(n − 1) under weights."""
    return weights.sum(1).square() - self_pairs(weights).sum(1)


def with_pairs(name: str, weights: Tensor, result: Tensor) -> Tensor:
    """`result`, (batch, k), unless a set has no two observations for an unbiased estimate."""
    message = f"{name} has one point, or all its weight on one, and an unbiased estimate needs two"
    if weights.shape[1] == 1 and not can_read(weights):
        raise ValueError(message)
    # Self-pairs are taken from a total, so what remains must be more than rounding.
    least = torch.finfo(weights.dtype).eps ** 0.5 * weights.sum(1).square()
    return refused((distinct_pairs(weights) <= least)[:, None], message, result)


def with_root_weights(x: Tensor, y: Tensor, masses: Masses) -> tuple[Tensor, Tensor]:
    """Rows scaled so as to have the second moments of the weighted sets."""
    return x * root(masses[0])[..., None], y * root(masses[1])[..., None]


def sum_over_pairs(entries: Entries, a: Tensor, b: Tensor, masses: Masses | None = None) -> Tensor:
    """Σ vᵢ wⱼ entries(a, b)ᵢⱼ, for the weights v and w."""
    inputs, whole = (a, b, *(masses or ())), partial(_at_once, entries)
    if a.shape[1] <= block_rows(b):
        return whole(*inputs)
    if not is_eager(*inputs):
        return _in_blocks(whole, *inputs)
    if wants_gradient(entries(a.detach()[:, :1], b.detach()[:, :1])):  # it holds parameters
        return _in_blocks(partial(checkpoint, whole, use_reentrant=False), *inputs)
    # Each block is differentiated and dropped. Even small nodes of a graph, kept between large
    # temporaries, would fragment the heap.
    differentiate, step = wants_gradient(*inputs), block_rows(b)
    value, gradients = a.new_zeros(len(a)), tuple(map(torch.zeros_like, inputs))
    for start in range(0, a.shape[1], step):
        leaves = [
            rows.detach().requires_grad_(differentiate) for rows in _rows(inputs, start, step)
        ]
        part = whole(*leaves)
        value += part.detach()
        if differentiate:
            slopes = torch.autograd.grad(part.sum(), leaves)
            for gradient, more in zip(_rows(gradients, start, step), slopes, strict=True):
                gradient += more
    if not differentiate:
        return value
    return with_gradients(value, inputs, gradients, formula=partial(_in_blocks, whole))


def _at_once(entries: Entries, a: Tensor, b: Tensor, *weights: Tensor) -> Tensor:
    matrix = entries(a, b)
    if not weights:
        return matrix.sum((1, 2))
    return (weights[0][:, None] @ matrix @ weights[1][..., None]).flatten()


def _in_blocks(summed: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    step = block_rows(inputs[1], large=True)
    starts = range(0, inputs[0].shape[1], step)
    return torch.stack([summed(*_rows(inputs, start, step)) for start in starts]).sum(0)


def _rows(inputs: tuple[Tensor, ...], start: int, step: int) -> list[Tensor]:
    """The inputs alternate between a's and b's, and only a's are cut."""
    return [tensor if k % 2 else tensor[:, start : start + step] for k, tensor in enumerate(inputs)]
