"""Distribution transformation (MRD paper, Algorithm 2): a network turns noise into a target."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from mrd import plots
from mrd._core.errors import UserError
from mrd._core.options import Count, Positive, PositiveOrZero, ShareOrZero, TwoOrMore, check_count
from mrd.datasets.toy import Target
from mrd.store import files
from mrd.store.records import SAMPLES
from mrd.training.job import Job, Outcome
from mrd.training.loop import LOG_EVERY, Parts, measured, resumable

log = logging.getLogger(__name__)

SCORED_POINTS = 2048
LOOKS = 12  # how often the scores are logged during training
FREQUENCIES = 64


@dataclass(frozen=True)
class Transformation:
    """conf/task/toy.yaml describes the settings."""

    points: Count
    width: Count
    steps: Count
    batch_size: TwoOrMore
    learning_rate: Positive
    input_gain: Positive
    frequency: PositiveOrZero = 0
    averaging: ShareOrZero = 0
    scaled: bool = True

    def __post_init__(self) -> None:
        check_count(self.points, "points", least=self.batch_size)

    def run(self, job: Job) -> Outcome:
        target: Target = job.dataset(job.data)
        random = np.random.default_rng(job.seed)
        training = target.draw(self.points, random)
        mean = training.mean(0)
        # One factor for both axes keeps the target's shape.
        centre, scale = (mean, training.var(0).mean() ** 0.5) if self.scaled else (0, 1)
        network = perceptron(self.width, self.input_gain, self.frequency)

        @torch.no_grad()
        def generate(network: nn.Module, noise: Tensor) -> np.ndarray:
            return network(noise).numpy() * scale + centre

        # The curves have points of their own, so that watching changes no result.
        watched = target.draw(SCORED_POINTS, np.random.default_rng([job.seed, 1]))
        fixed_noise = torch.randn(SCORED_POINTS, 2, generator=torch.Generator().manual_seed(0))

        def look_at(network: nn.Module) -> dict[str, float]:
            scores = score_points(generate(network, fixed_noise), watched, target.reach)
            return {f"monitor/{name}": value for name, value in scores.items()}

        scaled = torch.tensor((training - centre) / scale).float()
        generated = generate(*self._train(network, scaled, look_at, job))
        real = target.draw(SCORED_POINTS, random)
        metrics = score_points(generated, real, target.reach)
        # What a perfect generator and a shapeless one would score gives the numbers their meaning.
        yardsticks = {
            "target": target.draw(SCORED_POINTS, random),
            "gaussian": random.multivariate_normal(mean, np.cov(training.T), SCORED_POINTS),
        }
        for name, points in yardsticks.items():
            metrics |= {
                f"{name}_{key}": value
                for key, value in score_points(points, real, target.reach).items()
            }

        with files.atomic(job.folder / SAMPLES) as temporary:
            np.savez(temporary, real=real, generated=generated)
        picture = job.folder / "samples.png"
        plots.save(
            plots.samples([[plots.Panel("Generated points over the target", real, generated)]]),
            picture,
        )
        return Outcome(metrics, images=(picture,))

    def _train(
        self,
        network: nn.Module,
        training: Tensor,
        look_at: Callable[[nn.Module], dict[str, float]],
        job: Job,
    ) -> tuple[nn.Module, Tensor]:
        """Returns the network to score, and fresh noise for it."""
        if job.distance is None:
            raise UserError("task=toy needs a distance as its loss, such as distance=mrd.")
        optimiser = torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, self.steps)
        average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(self.averaging))
        stream = _Stream()
        parts: Parts = {
            "network": network,
            "optimiser": optimiser,
            "schedule": schedule,
            "average": average,
            "stream": stream,
        }
        for step in resumable(job, "toy", self.steps, parts, {}):
            rows = torch.randperm(len(training), generator=stream.generator)[: self.batch_size]
            generated = network(torch.randn(self.batch_size, 2, generator=stream.generator))
            sets = job.distance._in_order(training[rows], generated)
            loss = measured(job.distance, *sets, step, "generated points")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            if self.averaging:
                average.update_parameters(network)
            if step % LOG_EVERY == 1:
                job.log({"loss": loss.item()}, step - 1)
            if step % max(LOG_EVERY, self.steps // LOOKS) == 0:
                job.log(look_at(average if self.averaging else network), step)
            if step == 1 and loss == 0:
                log.warning("The loss is 0 from the start: this distance cannot see the target.")
        noise = torch.randn(SCORED_POINTS, 2, generator=stream.generator)
        return average if self.averaging else network, noise


class _Stream:
    """One generator for all steps, which a checkpoint keeps. Figure 2's seeds refer to it."""

    def __init__(self) -> None:
        self.generator = torch.Generator().set_state(torch.get_rng_state())

    def state_dict(self) -> dict[str, Any]:
        return {"state": self.generator.get_state()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.generator.set_state(state["state"])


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


def precision(generated: np.ndarray, real: np.ndarray, reach: float) -> float:
    """The share of generated points within `reach` of a real one. Swap the sets for recall."""
    return float((KDTree(real).query(generated)[0] <= reach).mean())


def energy_distance(a: np.ndarray, b: np.ndarray) -> float:
    """2E‖a − b‖ − E‖a − a′‖ − E‖b − b′‖, unbiased, so it scatters around 0 for one distribution."""
    return float(2 * cdist(a, b).mean() - pdist(a).mean() - pdist(b).mean())


def score_points(generated: np.ndarray, real: np.ndarray, reach: float) -> dict[str, float]:
    return {
        "precision": precision(generated, real, reach),
        "recall": precision(real, generated, reach),
        "energy_distance": energy_distance(generated, real),
    }
