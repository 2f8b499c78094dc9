"""Shortcuts for convolutions of small maps, which save time and change no output.

At 32 pixels ResNet's last two stages see maps of 2×2 and 1×1, where most of a kernel meets padding.
"""

import torch
from torch import Tensor, nn


class WholeMap(nn.Module):
    """A padded 3×3 convolution of a 2×2 map, as one product: each output sees all four pixels."""

    taps: Tensor

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.weight = layer.weight
        self.side = 2 if layer.stride == (1, 1) else 1
        places = torch.tensor([0, 1, 3, 4])  # of the map's pixels, in a grid as wide as the kernel
        taps = 4 + places - places[: self.side**2, None]
        self.register_buffer("taps", taps.flatten(), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        pixels = maps.permute(0, 2, 3, 1).flatten(1)
        by_tap = self.weight.permute(0, 2, 3, 1).flatten(1, 2)
        matrix = by_tap.index_select(1, self.taps).view(-1, pixels.shape[1])
        outputs = nn.functional.linear(pixels, matrix).unflatten(1, (-1, self.side, self.side))
        return outputs.contiguous(memory_format=torch.channels_last)


class Pointwise(nn.Module):
    """A 1×1 convolution as a matrix product, whose gradient a CPU finds sooner in bfloat16."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias, self.stride = layer.weight, layer.bias, layer.stride

    def forward(self, maps: Tensor) -> Tensor:
        pixels = maps[:, :, :: self.stride[0], :: self.stride[1]].permute(0, 2, 3, 1)
        return nn.functional.linear(pixels, self.weight.flatten(1), self.bias).permute(0, 3, 1, 2)


def use_pointwise_products(network: nn.Module) -> None:
    for name, layer in [*network.named_modules()]:
        if type(layer) is nn.Conv2d and _is_pointwise(layer):
            _replace(network, name, Pointwise(layer))


@torch.no_grad()
def fit_to_size(network: nn.Module, image_size: int) -> int:
    """Takes the shortcuts that hold at this size, and returns the width of the network's output."""
    sizes: dict[nn.Module, tuple[int, ...]] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sizes[layer] = inputs[0].shape[2:]

    layers = {name: layer for name, layer in network.named_modules() if _is_padded_3x3(layer)}
    hooks = [layer.register_forward_pre_hook(note) for layer in layers.values()]
    width = network(torch.zeros(1, 3, image_size, image_size)).shape[1]
    for hook in hooks:
        hook.remove()
    for name, layer in layers.items():
        if sizes.get(layer) == (1, 1):
            layer.weight = nn.Parameter(layer.weight[..., 1:2, 1:2].clone())
            layer.kernel_size, layer.padding = (1, 1), (0, 0)
        elif sizes.get(layer) == (2, 2) and layer.groups == 1 and layer.bias is None:
            _replace(network, name, WholeMap(layer))
    return width


def _replace(network: nn.Module, name: str, layer: nn.Module) -> None:
    parent, _, child = name.rpartition(".")
    setattr(network.get_submodule(parent), child, layer)


def _is_pointwise(layer: nn.Conv2d) -> bool:
    return (layer.kernel_size, layer.padding, layer.groups) == ((1, 1), (0, 0), 1)


def _is_padded_3x3(layer: nn.Module) -> bool:
    return (
        type(layer) is nn.Conv2d
        and (layer.kernel_size, layer.padding, layer.dilation) == ((3, 3), (1, 1), (1, 1))
        and layer.stride in ((1, 1), (2, 2))
        and layer.padding_mode == "zeros"
    )
