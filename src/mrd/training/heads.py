"""Heads on a backbone, for domain adaptation."""

import torch
from torch import Tensor, nn


class Classifier(nn.Module):
    """The head of Wang et al.'s DeepDA: a bottleneck, whose output is aligned, and a linear map."""

    def __init__(self, backbone: nn.Module, width: int, bottleneck: int, classes: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.bottleneck = nn.Sequential(nn.Linear(width, bottleneck), nn.ReLU())
        self.head = nn.Linear(bottleneck, classes)


def regressor(width: int, factors: int, *, batch_norm: bool) -> nn.Sequential:
    """The head of the RSD paper: linear, then a sigmoid, as each factor lies in [0, 1]."""
    linear = nn.Linear(width, factors)
    nn.init.normal_(linear.weight, std=0.01)
    nn.init.zeros_(linear.bias)
    return nn.Sequential(
        nn.BatchNorm1d(width) if batch_norm else nn.Identity(), linear, nn.Sigmoid()
    )


class DomainCritic(nn.Module):
    """DANN's adversary (Ganin et al. 2016), which learns to tell the domains' features apart."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Linear(width, hidden), nn.BatchNorm1d(hidden), nn.ReLU()),
            *(nn.Linear(hidden, hidden), nn.BatchNorm1d(hidden), nn.ReLU()),
            nn.Linear(hidden, 1),
        )

    def forward(self, source: Tensor, target: Tensor, reversal: float) -> Tensor:
        """The critic's loss. Its gradient reaches the features multiplied by −reversal."""
        features = torch.cat([source, target])
        logits = self.layers(features.detach() - reversal * (features - features.detach()))[:, 0]
        is_source = torch.arange(len(features), device=features.device) < len(source)
        return nn.functional.binary_cross_entropy_with_logits(logits, is_source.float())
