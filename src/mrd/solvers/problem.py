"""One direction of MRD in the form that every solver takes.

Write X for the set to reconstruct and Y for the set that reconstructs it, with rows as points in
feature space. In the basis of Y's left singular vectors,

    ‖X − SᵀY‖² = unexplained + ‖targets − scales · S‖²,

where `scales` holds Y's singular values and multiplies S row by row.
"""

from typing import NamedTuple

import torch
from torch import Tensor

EPS = torch.finfo(torch.float64).eps
TINY = torch.finfo(torch.float64).tiny
# A residual from kernel matrices is a difference of terms as large as their trace. Below this share
# of the trace, it is rounding error.
GRAM_RESOLUTION = 256 * EPS
# Features resolve more: singular values count down to this share of the largest.
RANK_CUTOFF = 1e-12


class Regression(NamedTuple):
    scales: Tensor  # (batch, k, 1); 0 marks a direction that the pseudo-inverse leaves out
    targets: Tensor  # (batch, k, n)
    unexplained: Tensor  # (batch,)
    resolution: Tensor  # (batch,): a squared residual below this is rounding error

    def residual(self, coefficients: Tensor) -> Tensor:
        return self.unexplained + squared_norm(self.targets - self.scales * coefficients)

    def cross(self) -> Tensor:
        """C = YXᵀ."""
        return self.scales * self.targets

    def poles(self) -> Tensor:
        """The diagonal of K = YYᵀ, with infinity where the pseudo-inverse has 0."""
        return self.scales.square().masked_fill_(self.scales == 0, torch.inf)

    def shifted_inverse(self, penalty: Tensor | float) -> Tensor:
        """The diagonal of (K + λI)⁺."""
        return (self.poles() + penalty).reciprocal_()

    def row_wise_bound(self) -> Tensor:
        """A lower bound for ‖S‖₂ ≤ 1, from asking only that each row have length at most 1."""
        lengths = torch.linalg.vector_norm(self.targets, dim=-1, keepdim=True)
        return self.unexplained + squared_norm((lengths - self.scales).clamp_min(0))


class Fit(NamedTuple):
    """A solver's answer. With K = YYᵀ and C = YXᵀ, the residual's differential is

    d‖X − SᵀY‖² at fixed S, plus ⟨adjoint, dC − dK·S⟩.

    The adjoint is None where S minimises the residual, since its own change then costs nothing.
    """

    coefficients: Tensor  # S: (batch, k, n)
    residual: Tensor  # (batch,)
    lower_bound: Tensor  # (batch,)
    converged: Tensor  # (batch,)
    adjoint: Tensor | None = None

    def in_basis(self, vectors: Tensor) -> "Fit":
        adjoint = None if self.adjoint is None else vectors @ self.adjoint
        return self._replace(coefficients=vectors @ self.coefficients, adjoint=adjoint)


def squared_norm(matrix: Tensor) -> Tensor:
    return inner(matrix, matrix)


def inner(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum((-2, -1))


def from_gram(gram: Tensor, cross: Tensor, total: Tensor) -> tuple[Regression, Tensor]:
    """The regression with K = gram, C = cross and ‖X‖² = total, and the basis that it is in."""
    values, vectors = torch.linalg.eigh(gram)
    scales = values.maximum(EPS * values[:, -1:]).clamp_min(TINY).sqrt()[..., None]
    rotated = vectors.mT @ cross
    lengths = torch.linalg.vector_norm(rotated, dim=-1, keepdim=True)
    noise = lengths <= 8 * EPS * torch.linalg.vector_norm(lengths, dim=1, keepdim=True)
    targets = (rotated / scales).masked_fill_(noise, 0.0)
    # Smooth kernels leave most directions at rounding level, and those come first.
    first = int((~noise).any(0).int().argmax())
    regression = Regression(
        scales.masked_fill(noise, 0.0)[:, first:],
        targets[:, first:],
        total - squared_norm(targets),
        GRAM_RESOLUTION * total,
    )
    return regression, vectors[..., first:]


def from_features(target: Tensor, scales: Tensor, directions: Tensor) -> Regression:
    """The regression of X = target on Y = scales · directions, whose rows are orthonormal."""
    directions = directions * (scales > 0)
    targets = directions @ target.mT
    unexplained = squared_norm(target - targets.mT @ directions)
    return Regression(scales, targets, unexplained, RANK_CUTOFF**2 * squared_norm(target))
