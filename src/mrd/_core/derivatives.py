"""The bridge from closed-form derivatives to autograd."""

from typing import Any

import torch
from torch import Tensor


class _KnownGradient(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, known: tuple[Tensor, tuple[Tensor, ...], Tensor | float], *inputs: Tensor
    ) -> Tensor:
        value, ctx.gradients, ctx.factor = known
        return value.clone()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        refuse_second_derivatives()
        upstream = (upstream * ctx.factor).reshape(-1, 1, 1)
        return None, *(upstream * gradient for gradient in ctx.gradients)


def with_gradients(
    value: Tensor,
    inputs: tuple[Tensor, ...],
    gradients: tuple[Tensor, ...],
    factor: Tensor | float = 1.0,
) -> Tensor:
    """`value`, (batch,), whose derivative in each (batch, a, b) input is factor · gradient."""
    return _KnownGradient.apply((value, gradients, factor), *inputs)


def refuse_second_derivatives() -> None:
    """For use inside `backward`, where autograd would otherwise drop terms in silence."""
    if torch.is_grad_enabled():
        raise RuntimeError("mrd's distances have first derivatives only: drop create_graph=True")


def wants_gradient(*tensors: Tensor) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)


def root(value: Tensor, power: float = 2, floor: Tensor | float = 0.0) -> Tensor:
    """value^(1/power), with value and gradient 0 up to `floor`, as the slope at 0 is infinite."""
    negligible = value <= floor
    return value.masked_fill(negligible, 1.0).pow(1 / power).masked_fill(negligible, 0.0)
