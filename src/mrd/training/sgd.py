"""The optimiser and the ramp that domain adaptation has used since Ganin and Lempitsky 2015."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from torch import Tensor, nn
from torch.optim import SGD

from mrd._core.options import Positive, PositiveOrZero, ShareOrZero, check_positive


@dataclass(frozen=True)
class AnnealedSGD:
    """SGD at learning_rate · (1 + decay · step)^−0.75, and a share of that for the backbone.

    `schedule` describes the warm-up and the cool-down, which multiply that rate.
    """

    learning_rate: Positive
    backbone_share: PositiveOrZero
    decay: PositiveOrZero
    momentum: float
    nesterov: bool
    weight_decay: PositiveOrZero
    warmup: ShareOrZero = 0
    cooldown: ShareOrZero = 0

    def __post_init__(self) -> None:
        check_positive(self.momentum, "momentum", or_zero=not self.nesterov)

    def build(self, backbone: nn.Module, heads: Iterable[nn.Module]) -> SGD:
        groups = [
            {"params": [*backbone.parameters()], "share": self.backbone_share},
            {"params": [part for head in heads for part in head.parameters()], "share": 1.0},
        ]
        return SGD(
            groups,
            self.learning_rate,
            self.momentum,
            weight_decay=self.weight_decay,
            nesterov=self.nesterov,
            fused=True,
        )

    def descend(self, optimiser: SGD, loss: Tensor, step: int, steps: int) -> None:
        rate = self.learning_rate * (1 + self.decay * (step - 1)) ** -0.75
        rate *= schedule(step, steps, self.warmup, self.cooldown)
        for group in optimiser.param_groups:
            group["lr"] = rate * group["share"]
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def schedule(step: int, steps: int, warmup: float = 0, cooldown: float = 0) -> float:
    """A factor on the rate: it rises from 0 over the warm-up, and falls to 0 over the cool-down."""
    rise = step / (warmup * steps) if warmup else 1
    fall = (steps - step + 1) / (cooldown * steps) if cooldown else 1
    return min(rise, 1, fall)


def ramp(progress: float) -> float:
    """2 / (1 + e^−progress) − 1, which rises from 0 towards 1."""
    return math.tanh(progress / 2)
