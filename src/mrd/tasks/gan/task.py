"""Image generation (MRD paper, section 5.3): a generator against a critic, under any distance."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Adam
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn, update_bn

from mrd._core.errors import UserError
from mrd._core.options import Count, Positive, PositiveOrZero, ShareOrZero, TwoOrMore
from mrd.distances.base import Distance
from mrd.readers import image_sets
from mrd.readers.image_sets import ImageSet
from mrd.store.records import GRID
from mrd.tasks.gan import networks, scores
from mrd.tasks.gan.losses import GradientPenalty, Scaled
from mrd.tasks.gan.networks import NOISE, Critic, Generator
from mrd.training.compute import Compute, Precision
from mrd.training.job import Job, Outcome
from mrd.training.loop import LOG_EVERY, resumable, shuffled_rows, watch
from mrd.training.sgd import schedule

BETAS = (0.5, 0.9)
MONITORED_SAMPLES = 2000


class TrainingState(NamedTuple):
    generator: Generator
    critic: Critic
    average: AveragedModel  # of the generator's weights; this one is scored and kept
    generator_optimiser: Adam
    critic_optimiser: Adam


@dataclass(frozen=True)
class ImageGeneration:
    """conf/task/gan.yaml describes the settings."""

    width: Count
    normalisation: Literal["none", "spectral", "batch"]
    critic_outputs: Count
    precision: Precision
    steps: Count
    critic_steps: Count
    batch_size: TwoOrMore
    learning_rate: Positive
    generator_share: Positive
    penalty: PositiveOrZero
    power: Count
    averaging: ShareOrZero
    grid_every: Count
    scorer: scores.Scorer
    samples: TwoOrMore
    generated: bool = False  # The runner then hands over generated data.
    cooldown: ShareOrZero = 0
    held_out: bool = False
    monitor: scores.Scorer | None = None

    def run(self, job: Job) -> Outcome:
        if job.distance is None and self.critic_outputs != 1:
            raise UserError("distance=none is WGAN-GP, which needs task.critic_outputs=1.")
        data: ImageSet = job.dataset(job.data, job.cache)
        data = _with_held_out_test(data, self.samples) if self.held_out else data
        compute = job.compute(self.precision)
        scored = data.for_scoring(max(self.samples, scores.VARIETY_IMAGES))
        # Before training, so that a missing scorer costs nothing.
        judge = scores.Judge.prepare(self.scorer, scored, self.samples, job, compute)
        monitor, count = None, min(self.samples, MONITORED_SAMPLES)
        if self.monitor:
            monitor = scores.Judge.prepare(self.monitor, scored, count, job, compute)
        generator, history = self._train(data.train, scored.train, monitor, job, compute)

        _, channels, size, _ = scored.train.shape
        networks.save_generator(job.folder, generator, (self.width, size, channels))
        grid = networks.draw(generator, networks.GRID_IMAGES, 0, compute)
        fake = networks.draw(generator, self.samples, job.seed, compute)
        judged = judge.score(fake)
        metrics = judged | judge.floor
        metrics |= scores.check_for_collapse(fake, scored.train, self.steps, judge.covered(judged))
        metrics |= {"step_seconds": history["seconds"] / self.steps, "real_images": len(judge.real)}
        if monitor:
            last = monitor.score(fake)[name := monitor.distance_name]
            curve = history["monitored"] | {self.steps: last}
            metrics.setdefault(name, last)
            metrics.setdefault(f"floor_{name}", monitor.floor[f"floor_{name}"])
            metrics |= {f"{name}@{step}": value for step, value in curve.items()}
        scorers = [each.network for each in (judge, monitor) if each]
        return Outcome(
            metrics,
            sources=(*data.files, *(path for scorer in scorers for path in scorer.sources)),
            materials=(*data.materials, *(f"scored with {each.description}" for each in scorers)),
            images=(networks.save_grid(grid, job.folder / GRID),),
            compute=compute,
        )

    def _train(
        self, images: Tensor, real: Tensor, monitor: scores.Judge | None, job: Job, compute: Compute
    ) -> tuple[nn.Module, dict[str, Any]]:
        """`real` has some of `images`, cropped. The monitor's scores steer nothing."""
        state = self.new_state(real.shape[2], real.shape[1], compute)
        history: dict[str, Any] = {"seconds": 0.0, "monitored": {}}
        for step in resumable(job, "gan", self.steps, state._asdict(), history):
            start = time.perf_counter()
            losses = self.step(state, job.distance, images, step, job.seed, compute)
            if step % LOG_EVERY == 0:
                job.log({name: loss.item() for name, loss in losses.items()}, step)
            history["seconds"] += time.perf_counter() - start
            if step % self.grid_every == 0:
                generator = _settled(state, compute)
                grid = networks.draw(generator, networks.GRID_IMAGES, 0, compute)
                job.log(
                    {"grid": networks.save_grid(grid, job.folder / f"grids/{step:06}.png")}, step
                )
                if step < self.steps:
                    history["monitored"] |= _look_at(generator, real, monitor, step, job, compute)
        return _settled(state, compute), history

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
    ) -> dict[str, Tensor]:
        """Several updates of the critic, then one of the generator."""
        objective = (
            GradientPenalty(self.penalty)
            if distance is None
            else Scaled(distance, self.power, self.penalty)
        )
        critic = partial(compute.apply, state.critic)
        rate = self.learning_rate * schedule(step, self.steps, cooldown=self.cooldown)

        def batches(turn: int) -> tuple[Tensor, Tensor]:
            number = (step - 1) * (self.critic_steps + 1) + turn + 1
            rows = shuffled_rows(len(images), self.batch_size, number, seed)
            fake = compute.apply(state.generator, torch.randn(len(rows), NOISE))
            random = np.random.default_rng([seed, number])
            real = image_sets.random_crops(images[torch.from_numpy(rows)], fake.shape[-1], random)
            return image_sets.to_signed(compute.send(real)), fake

        for turn in range(self.critic_steps):
            with torch.no_grad():
                real, fake = batches(turn)
            critic_loss = objective.for_critic(critic, real, fake, step)
            watch(step, critic_loss=critic_loss)
            _descend(state.critic, state.critic_optimiser, critic_loss, rate)
        generator_loss = objective.for_generator(critic, *batches(self.critic_steps), step)
        watch(step, generator_loss=generator_loss)
        _descend(
            state.generator, state.generator_optimiser, generator_loss, rate * self.generator_share
        )
        state.average.update_parameters(state.generator)
        return {"critic_loss": critic_loss.detach(), "generator_loss": generator_loss.detach()}


def _look_at(
    generator: nn.Module,
    real: Tensor,
    monitor: scores.Judge | None,
    step: int,
    job: Job,
    compute: Compute,
) -> dict[int, float]:
    """Warns of a collapse, and returns the monitor's distance under the step."""
    fake = networks.draw(
        generator, monitor.samples if monitor else scores.VARIETY_IMAGES, job.seed, compute
    )
    monitored = monitor.score(fake) if monitor else {}
    signs = scores.check_for_collapse(
        fake, real, step, monitor.covered(monitored) if monitor else None
    )
    job.log({f"monitor/{name}": value for name, value in (monitored | signs).items()}, step)
    return {step: monitored[monitor.distance_name]} if monitor else {}


def _with_held_out_test(data: ImageSet, samples: int) -> ImageSet:
    """The last training images, up to a fifth of them, take the test set's place."""
    if (count := min(samples, len(data.train) // 5)) < 2:
        raise UserError("task.held_out needs at least ten training images.")
    return data._replace(train=data.train[:-count], test=data.train[-count:])


def _settled(state: TrainingState, compute: Compute) -> nn.Module:
    """The averaged generator, with batch-norm statistics measured for its own weights."""
    noise = torch.randn(8, 128, NOISE, generator=torch.Generator().manual_seed(1))
    update_bn(noise, state.average.module, compute.device)
    return state.average.module


def _descend(network: nn.Module, optimiser: Adam, loss: Tensor, rate: float) -> None:
    optimiser.param_groups[0]["lr"] = rate
    optimiser.zero_grad()
    loss.backward(inputs=[*network.parameters()])
    optimiser.step()
