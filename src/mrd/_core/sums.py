"""Sums over all pairs of points, with their gradients, in bounded memory."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from mrd._core.derivatives import wants_gradient, with_gradients
from mrd._core.geometry import block_rows
from mrd._core.inputs import Masses
from mrd._core.transforms import is_eager

Entries = Callable[[Tensor, Tensor], Tensor]  # from two batches of points to (batch, n, m)


def total(entries: Entries, a: Tensor, b: Tensor, masses: Masses | None = None) -> Tensor:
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
        leaves = [one.detach().requires_grad_(differentiate) for one in _rows(inputs, start, step)]
        part = whole(*leaves)
        value += part.detach()
        if differentiate:
            found = torch.autograd.grad(part.sum(), leaves)
            for gradient, more in zip(_rows(gradients, start, step), found, strict=True):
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
    return [one if k % 2 else one[:, start : start + step] for k, one in enumerate(inputs)]
