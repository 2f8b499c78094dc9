"""Euclidean quantities of batched float64 point sets, of shape (batch, points, dim)."""

import torch
from torch import Tensor

from mrd._core.derivatives import wants_gradient, with_gradients
from mrd._core.inputs import Masses

BLOCK_ENTRIES = 2**19
# Expanding ‖a − b‖² errs by about 1e-16 · ‖a‖². Within this many squared bandwidths of the origin,
# a Gaussian kernel can bear that.
FARTHEST_SQUARE = 1e3
# The same error leaves a shared point a tiny squared distance, which a root would magnify. Below
# this share of the largest squared norm, a squared distance counts as 0.
SHARED_POINT = 1e-14


def centred(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Both sets moved to the origin together, so that expanding ‖a − b‖² loses few digits."""
    origin = x.detach()[:, :1]
    return x - origin, y - origin


def euclidean(a: Tensor, b: Tensor) -> Tensor:
    """All distances, from differences: accurate however close, with gradient 0 at distance 0."""
    return torch.cdist(a, b, compute_mode="donot_use_mm_for_euclid_dist")


def block_rows(other: Tensor) -> int:
    """How many rows can face all of `other` in a block of bounded size."""
    return max(1, BLOCK_ENTRIES // (other.shape[0] * other.shape[1]))


def shares(masses: Masses) -> Masses:
    """Weights that sum to 1 in each set."""
    a, b = (weights / weights.sum(1, keepdim=True) for weights in masses)
    return a, b


def with_root_weights(x: Tensor, y: Tensor, masses: Masses) -> tuple[Tensor, Tensor]:
    """Rows scaled so as to have the second moments of the weighted sets."""
    return x * masses[0].sqrt()[..., None], y * masses[1].sqrt()[..., None]


def pooled_variance(x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
    """The sample variance of both sets together, summed over the coordinates."""
    points = torch.cat([x, y], dim=1)
    if masses is None:
        return points.var(dim=1).sum(-1)
    weights = torch.cat(masses, dim=1)[..., None]
    total = weights.sum((1, 2))
    if total.min() <= 1:
        raise ValueError("the pooled bandwidth needs x's and y's weights to sum to more than 1")
    mean = (weights * points).sum(1, keepdim=True) / total.view(-1, 1, 1)
    return (weights * (points - mean).square()).sum((1, 2)) / (total - 1)


def mean_distance(x: Tensor, y: Tensor, masses: Masses | None = None, *, detach: bool) -> Tensor:
    """The mean of ‖xᵢ − yⱼ‖ over centred sets, and its gradient, in bounded memory."""
    differentiate = not detach and wants_gradient(x, y)
    share = 1 / (x.shape[1] * y.shape[1]) if masses is None else 1.0
    masses = masses and shares(masses)
    with torch.no_grad():
        y_norms = y.square().sum(-1)[:, None]
        total, x_gradient, y_gradient = (
            x.new_zeros(len(x)),
            torch.zeros_like(x),
            torch.zeros_like(y),
        )
        step = block_rows(y)
        # Small results kept between large temporaries would fragment the heap, so none is kept.
        for start in range(0, x.shape[1], step):
            rows = slice(start, start + step)
            block = x[:, rows]
            norms = block.square().sum(-1, keepdim=True) + y_norms
            squares = torch.baddbmm(norms, block, y.mT, alpha=-2)
            distances = squares.mul_(
                squares > SHARED_POINT * norms.amax((1, 2), keepdim=True)
            ).sqrt_()
            weights = None if masses is None else masses[0][:, rows, None] * masses[1][:, None]
            total += (distances if weights is None else distances * weights).sum((1, 2))
            if differentiate:
                inverse = distances.reciprocal_().nan_to_num_(posinf=0.0, neginf=0.0)
                inverse = inverse if weights is None else inverse.mul_(weights)
                x_gradient[:, rows] += _pull(block, y, inverse, share)
                y_gradient += _pull(y, block, inverse.mT, share)
    if not differentiate:
        return total * share
    return with_gradients(total * share, (x, y), (x_gradient, y_gradient))


def _pull(a: Tensor, b: Tensor, weights: Tensor, factor: float) -> Tensor:
    """factor · Σⱼ weightsᵢⱼ (aᵢ − bⱼ)."""
    return torch.baddbmm(a * weights.sum(-1, keepdim=True), weights, b, beta=factor, alpha=-factor)
