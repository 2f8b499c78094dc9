"""A head start for the exact MRD on large problems, at one decomposition a step.

‖S‖₂ ≤ 1 means that some G makes the rows of [S, G] orthonormal. The residual is then a constant
minus 2⟨C, S⟩ + ⟨KG, G⟩, which is convex in [S, G]. So the polar factor of [C, KG],

    [S, G] ← M⁻¹[C, KG],    M = (CCᵀ + KGGᵀK)^½,

never raises it, and momentum makes that quick. At the optimum M = K + Λ, so the positive part of
M − K gives the lower bound that `interior_point` describes.

Forming M² squares the condition number, so a smooth kernel takes a dearer way to M.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import torch
from torch import Tensor

from mrd.solvers.problem import EPS, Regression

MOMENTUM = 0.68
FIRST_STEPS, STEPS = 18, 7  # before a certificate, which costs about two steps

# M's eigenvectors and eigenvalues, the new G, and a function that gives the new S.
Polar = tuple[Tensor, Tensor, Tensor, Callable[[], Tensor]]


def iterates(problem: Regression) -> Iterator[tuple[Tensor, Tensor]]:
    """Ever better S, in the ball, each with a root of its Λ."""
    cross, gram = problem.cross(), problem.scales.square()
    can_square = bool((gram.amin(1) > EPS**0.5 * gram.amax(1)).all())
    polar = partial(_by_squares, cross @ cross.mT) if can_square else _by_svd
    slack = previous = 0.5 * torch.ones_like(gram[..., 0]).diag_embed()
    for step in count(1):
        vectors, values, current, coefficients = polar(cross, gram * slack)
        if step >= FIRST_STEPS and (step - FIRST_STEPS) % STEPS == 0:
            yield coefficients(), _root_of_multiplier(gram, vectors, values, current)
        momentum = min(MOMENTUM, (step - 1) / (step + 2))
        slack, previous = previous.lerp(current, 1 + momentum), current


def _root_of_multiplier(gram: Tensor, vectors: Tensor, values: Tensor, slack: Tensor) -> Tensor:
    # In the frame where M is I, so that K's small directions count as much as its large.
    half = vectors * values.rsqrt()
    shares, turn = torch.linalg.eigh(half.mT @ (gram * half))
    directions = (half * values) @ turn
    # A direction with slack should have no multiplier. A Newton step along each one sees to that.
    unused = (directions.mT @ slack).square().sum(2) / directions.square().sum(1)
    return directions * (1 - shares - unused / 2).clamp_min(0).sqrt()[:, None]


def _by_squares(fixed: Tensor, cross: Tensor, pulled: Tensor) -> Polar:
    squares, vectors = torch.linalg.eigh(torch.baddbmm(fixed, pulled, pulled.mT))
    values = squares.maximum(EPS * squares[:, -1:]).sqrt()[:, None]
    inverse = vectors / values @ vectors.mT
    return vectors, values, inverse @ pulled, lambda: _trimmed(inverse @ cross)


def _by_svd(cross: Tensor, pulled: Tensor) -> Polar:
    vectors, values, right = torch.linalg.svd(torch.cat([cross, pulled], 2), full_matrices=False)
    values, n = values.maximum(EPS * values[:, :1])[:, None], cross.shape[2]
    return vectors, values, vectors @ right[..., n:], lambda: vectors @ right[..., :n]


def _trimmed(matrix: Tensor) -> Tensor:
    """Brings the matrix into the unit ball, which only rounding can have made it leave."""
    squares, vectors = torch.linalg.eigh(matrix @ matrix.mT)
    return (vectors * squares.clamp_min(1).rsqrt()[:, None]) @ (vectors.mT @ matrix)
