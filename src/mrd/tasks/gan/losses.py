"""What a generator minimises and its critic maximises."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from mrd.distances.base import Distance
from mrd.training.loop import measured

Critic = Callable[[Tensor], Tensor]


def squared_gradients(outputs: Tensor, images: Tensor, *, differentiable: bool = True) -> Tensor:
    """‖∇D(xᵢ)‖² for each image xᵢ, summed over the critic's outputs.

    It takes the gradient of the batch's sum, Σⱼ ∂D(xⱼ)/∂xᵢ. Without batch norm only j = i counts.
    With it, xᵢ also moves the other images' outputs through the batch's mean and variance, and
    those terms are included: a shift that all images share is normalised away and costs nothing.
    """
    gradients = (
        torch.autograd.grad(output, images, retain_graph=True, create_graph=differentiable)[0]
        for output in outputs.sum(0)
    )
    return torch.stack([gradient.square().sum((1, 2, 3)) for gradient in gradients]).sum(0)


@dataclass(frozen=True)
class Scaled:
    """Equation 11: distance(D(real), D(fake))^power / (1 + penalty · mean ‖∇D(real)‖²)."""

    distance: Distance
    power: int
    penalty: float

    def for_critic(self, critic: Critic, real: Tensor, fake: Tensor, step: int) -> Tensor:
        return -self._value(critic, real, fake, step, train_critic=True)

    def for_generator(self, critic: Critic, real: Tensor, fake: Tensor, step: int) -> Tensor:
        return self._value(critic, real, fake, step, train_critic=False)

    def _value(
        self, critic: Critic, real: Tensor, fake: Tensor, step: int, train_critic: bool
    ) -> Tensor:
        real = real.detach().requires_grad_()
        on_real, on_fake = critic(real), critic(fake)
        slope = squared_gradients(on_real, real, differentiable=train_critic).mean()
        on_real = on_real if train_critic else on_real.detach()
        sets = self.distance._in_order(on_real, on_fake)
        distance = measured(self.distance, *sets, step, "critic's outputs")
        # If the distance ignored the outputs' scale, shrinking them would escape the penalty.
        distance = distance * self.distance._unit(on_real)
        return distance**self.power / (1 + self.penalty * slope)


@dataclass(frozen=True)
class GradientPenalty:
    """WGAN-GP (Gulrajani et al. 2017): a gap of means, with slope 1 between real and fake."""

    penalty: float

    def for_critic(self, critic: Critic, real: Tensor, fake: Tensor, step: int) -> Tensor:
        between = real.lerp(fake, torch.rand_like(real[:, :1, :1, :1])).requires_grad_()
        slopes = (squared_gradients(critic(between), between) + 1e-12).sqrt()
        return (
            critic(fake).mean() - critic(real).mean() + self.penalty * (slopes - 1).square().mean()
        )

    def for_generator(self, critic: Critic, real: Tensor, fake: Tensor, step: int) -> Tensor:
        return -critic(fake).mean()
