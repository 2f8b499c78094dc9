"""The network of the MRD paper's appendix A.2, from noise in the plane to points in the plane."""

import torch
from torch import Tensor, nn

FREQUENCIES = 64


class FourierFeatures(nn.Module):
    """The input beside the sines and cosines of random projections of it (Tancik et al. 2020)."""

    frequencies: Tensor

    def __init__(self, deviation: float) -> None:
        super().__init__()
        self.register_buffer("frequencies", deviation * torch.randn(2, FREQUENCIES))

    def forward(self, points: Tensor) -> Tensor:
        phases = points @ self.frequencies
        return torch.cat([points, phases.sin(), phases.cos()], 1)


def perceptron(width: int, input_gain: float, frequency: float) -> nn.Sequential:
    first = nn.Linear(2 + 2 * FREQUENCIES * bool(frequency), width)
    with torch.no_grad():
        first.weight.mul_(input_gain)
        first.bias.mul_(input_gain)
    return nn.Sequential(
        FourierFeatures(frequency) if frequency else nn.Identity(),
        *(first, nn.Tanh()),
        *(nn.Linear(width, width), nn.Tanh()),
        *(nn.Linear(width, width), nn.Tanh()),
        nn.Linear(width, 2),
    )
