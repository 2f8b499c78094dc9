"""A critic's layers, with gradients that are cheaper to differentiate than PyTorch's own.

Every loss here penalises the critic's gradient, so each update differentiates a backward pass.
The values and those derivatives equal torch.nn's. A weight's gradient cannot be differentiated
with respect to the images, which no loss here needs.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

LEAK = 0.2


class LeakyReLU(nn.Module):
    """Its second derivative is 0, and PyTorch would send those zeros back through the network."""

    def forward(self, maps: Tensor) -> Tensor:
        return _LeakyReLU.apply(maps)


class _LeakyReLU(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor) -> Tensor:
        context.save_for_backward(result := functional.leaky_relu(maps, LEAK))
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (result,) = context.saved_tensors
        return torch.ops.aten.leaky_relu_backward(gradient, result.detach(), LEAK, True)


class Halving(nn.Conv2d):
    """A 4×4 convolution with stride 2, whose backward pass is an ordinary transposed convolution.

    PyTorch differentiates its own backward pass with a slow convolution across the batch.
    """

    def __init__(self, inputs: int, outputs: int, bias: bool) -> None:
        super().__init__(inputs, outputs, 4, 2, 1, bias=bias)

    def forward(self, maps: Tensor) -> Tensor:
        weight = self.weight  # Under spectral normalisation, each reading takes a power iteration.
        result = functional.conv2d(maps.detach(), weight, self.bias, 2, 1)
        return _ReconnectInput.apply(result, maps, weight)


class _ReconnectInput(torch.autograd.Function):
    """Adds the input's gradient to a convolution that so far has only that of its parameters."""

    @staticmethod
    def forward(context: Any, result: Tensor, maps: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(weight)
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None]:
        if not context.needs_input_grad[1]:
            return gradient, None, None
        weight = context.saved_tensors[0].to(gradient.dtype)
        return gradient, functional.conv_transpose2d(gradient, weight, None, 2, 1), None
