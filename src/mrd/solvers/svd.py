"""A singular value decomposition whose gradient is finite at repeated and zero values."""

from typing import Any

import torch
from torch import Tensor

from mrd._core.derivatives import first_order

# Singular values closer than this share of the largest count as equal.
TIE = 1e-10


def svd(matrix: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The thin factors U, s and Vᵀ of a batch of matrices.

    torch's gradient divides by differences of singular values. Where they are tied, the vectors may
    rotate freely, and a quantity that is well defined does not depend on that rotation. We set its
    share of the gradient to 0 where torch computes 0/0.
    """
    return _SVD.apply(matrix)


class _SVD(torch.autograd.Function):
    @staticmethod
    def forward(matrix: Tensor) -> tuple[Tensor, ...]:
        return tuple(torch.linalg.svd(matrix, full_matrices=False))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor], output: tuple[Tensor, ...]) -> None:
        ctx.save_for_backward(*inputs, *output)

    @staticmethod
    def backward(ctx: Any, in_left: Tensor, in_values: Tensor, in_right: Tensor) -> Tensor:
        matrix, left, values, right = ctx.saved_tensors
        row, column = values[:, None], values[..., None]
        tie = TIE * values[:, :1, None]
        coupling = (row**2 - column**2).reciprocal().where((row - column).abs() > tie, 0.0)
        inverse = column.reciprocal().where(column > tie, 0.0)
        left_turn, right_turn = left.mT @ in_left, right @ in_right.mT
        core = coupling * ((left_turn - left_turn.mT) * row + column * (right_turn - right_turn.mT))
        beyond_left = (in_left - left @ left_turn) * inverse.mT
        beyond_right = inverse * (in_right - right_turn.mT @ right)
        within = left @ ((core + in_values.diag_embed()) @ right + beyond_right)
        return first_order(within + beyond_left @ right, matrix)
