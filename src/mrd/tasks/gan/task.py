"""Image generation (MRD paper, section 5.3): a generator against a critic, under any distance."""

import time
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim import Adam
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn, update_bn

from mrd._core.errors import UserError
from mrd._core.inputs import check_choice, check_count, check_positive
from mrd.datasets import image_sets
from mrd.datasets.image_sets import ImageSet
from mrd.distances.base import Distance
from mrd.networks.gan import NOISE, NORMALISATIONS, Critic, Generator
from mrd.store.records import GRID
from mrd.tasks.gan import sampling, scores
from mrd.tasks.gan.losses import GradientPenalty, Scaled
from mrd.training.batches import shuffled_rows
from mrd.training.compute import PRECISIONS, Compute, choose_compute
from mrd.training.job import Job, Outcome
from mrd.training.loop import LOG_EVERY, require_finite, resumable

BETAS = (0.5, 0.9)


class TrainingState(NamedTuple):
    generator: Generator
    critic: Critic
    average: AveragedModel  # of the generator's weights; this one is scored and kept
    generator_optimiser: Adam
    critic_optimiser: Adam


@dataclass(frozen=True)
class ImageGeneration:
    """conf/task/gan.yaml describes the settings."""

    width: int
    normalisation: str
    critic_outputs: int
    precision: str
    steps: int
    critic_steps: int
    batch_size: int
    learning_rate: float
    generator_share: float
    penalty: float
    power: int
    averaging: float
    grid_every: int
    scorer: scores.Scorer
    samples: int
    generated: bool = False  # the runner then hands over generated data

    def __post_init__(self) -> None:
        for name in ("width", "critic_outputs", "steps", "critic_steps", "power", "grid_every"):
            check_count(getattr(self, name), name)
        for name in ("batch_size", "samples"):
            check_count(getattr(self, name), name, least=2)
        check_choice(self.normalisation, "normalisation", NORMALISATIONS)
        check_choice(self.precision, "precision", PRECISIONS)
        check_positive(self.learning_rate, "learning_rate")
        check_positive(self.generator_share, "generator_share")
        check_positive(self.penalty, "penalty", or_zero=True)
        check_positive(self.averaging, "averaging", or_zero=True)
        if self.averaging >= 1:
            raise ValueError(f"averaging must be below 1, not {self.averaging}")

    def run(self, job: Job) -> Outcome:
        if job.distance is None and self.critic_outputs != 1:
            raise UserError("distance=none is WGAN-GP, which needs task.critic_outputs=1.")
        data: ImageSet = job.dataset(job.data, job.cache)
        compute = choose_compute(job.device, self.precision)
        # Before training, so that a missing scorer costs nothing.
        network = self.scorer.load(job.data, compute)
        real = scores.real_features(network, data.test[: self.samples], job.cache)

        _, channels, size, _ = data.train.shape
        state, clock = self.new_state(size, channels, compute), {"seconds": 0.0}
        for step in resumable(job, "gan", self.steps, state._asdict(), clock):
            start = time.perf_counter()
            losses = self.step(state, job.distance, data.train, step, job.seed, compute)
            clock["seconds"] += time.perf_counter() - start
            if step % LOG_EVERY == 0:
                job.log(losses, step)
            if step % self.grid_every == 0:
                grid = sampling.draw(_settled(state, compute), sampling.GRID_IMAGES, 0, compute)
                path = job.folder / "grids" / f"{step:06}.png"
                job.log({"grid": sampling.save_grid(grid, path)}, step)

        generator = _settled(state, compute)
        sampling.save_generator(job.folder, generator, (self.width, size, channels))
        grid = sampling.draw(generator, sampling.GRID_IMAGES, 0, compute)
        fake = sampling.draw(generator, self.samples, job.seed, compute)
        return Outcome(
            scores.score(network, real, fake)
            | {"step_seconds": clock["seconds"] / self.steps, "real_images": len(real)},
            sources=(*data.files, *network.sources),
            materials=(*data.materials, f"scored with {network.description}"),
            images=(sampling.save_grid(grid, job.folder / GRID),),
            compute=compute,
        )

    def new_state(self, size: int, channels: int, compute: Compute) -> TrainingState:
        generator = Generator(self.width, size, channels)
        critic = Critic(self.width, size, channels, self.normalisation, self.critic_outputs)
        for network in (generator, critic):
            compute.place(network)
        blend = get_ema_multi_avg_fn(self.averaging)
        adam = partial(Adam, betas=BETAS, fused=True)
        average = AveragedModel(generator, multi_avg_fn=blend)
        return TrainingState(
            generator,
            critic,
            average,
            adam(generator.parameters(), self.learning_rate * self.generator_share),
            adam(critic.parameters(), self.learning_rate),
        )

    def step(
        self,
        state: TrainingState,
        distance: Distance | None,
        images: Tensor,
        step: int,
        seed: int,
        compute: Compute,
    ) -> dict[str, float]:
        """Several updates of the critic, then one of the generator."""
        objective = (
            GradientPenalty(self.penalty)
            if distance is None
            else Scaled(distance, self.power, self.penalty)
        )
        critic = partial(compute.apply, state.critic)

        def batches(turn: int) -> tuple[Tensor, Tensor]:
            number = (step - 1) * (self.critic_steps + 1) + turn + 1
            rows = shuffled_rows(len(images), self.batch_size, number, seed)
            fake = compute.apply(state.generator, torch.randn(len(rows), NOISE))
            return image_sets.to_signed(images[rows].to(compute.device)), fake

        for turn in range(self.critic_steps):
            with torch.no_grad():
                real, fake = batches(turn)
            critic_loss = objective.for_critic(critic, real, fake, step)
            require_finite(step, critic_loss=critic_loss)
            _descend(state.critic, state.critic_optimiser, critic_loss)
        generator_loss = objective.for_generator(critic, *batches(self.critic_steps), step)
        require_finite(step, generator_loss=generator_loss)
        _descend(state.generator, state.generator_optimiser, generator_loss)
        state.average.update_parameters(state.generator)
        return {"critic_loss": critic_loss.item(), "generator_loss": generator_loss.item()}


def _settled(state: TrainingState, compute: Compute) -> nn.Module:
    """The averaged generator, with batch-norm statistics measured for its own weights."""
    noise = torch.randn(8, 128, NOISE, generator=torch.Generator().manual_seed(1))
    update_bn(noise, state.average.module, compute.device)
    return state.average.module


def _descend(network: nn.Module, optimiser: Adam, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward(inputs=[*network.parameters()])
    optimiser.step()
