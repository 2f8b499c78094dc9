"""What MMD and the energy distance share: means within the sets, against the mean between them."""

import torch
from torch import Tensor

from mrd._core import geometry
from mrd._core.autograd import root
from mrd._core.inputs import Masses

# The square is a difference of larger terms. Below this many roundings of those, it is 0.
RESOLUTION = {torch.float64: 128, torch.float32: 2}


def between(
    entries: geometry.Entries,
    x: Tensor,
    y: Tensor,
    masses: Masses | None,
    diagonals: tuple[Tensor, Tensor] | None,
    squared: bool,
) -> Tensor:
    """mean f(xᵢ, xⱼ) + mean f(yᵢ, yⱼ) − 2 mean f(xᵢ, yⱼ), or its root, with f = `entries`.

    Given the `diagonals`, f(xᵢ, xᵢ) and f(yᵢ, yᵢ), it leaves them out.
    """
    a, b = geometry.or_even(masses, x, y)

    def within(side: int, points: Tensor, weights: Tensor) -> Tensor:
        total = geometry.sum_over_pairs(entries, points, points, masses and (weights, weights))
        if diagonals is None:
            return total / weights.sum(1).square()
        pairs = geometry.with_pairs("xy"[side], weights, geometry.distinct_pairs(weights)[:, None])
        diagonal = (weights * diagonals[side]).sum(1) / weights.sum(1)
        return (total - geometry.self_pairs(weights).sum(1) * diagonal) / pairs[:, 0]

    both = within(0, x, a) + within(1, y, b)
    square = both - 2 * geometry.sum_over_pairs(entries, x, y, masses) / (a.sum(1) * b.sum(1))
    if squared:
        # Not clamped: at equal sets, the second derivative would then be lost to rounding.
        return square if diagonals else square - square.detach().clamp_max(0)
    rounding = RESOLUTION[both.dtype] * torch.finfo(both.dtype).eps
    return root(square, floor=rounding * both.detach().abs())
