"""Distribution transformation (MRD paper, Algorithm 2): a network turns noise into a target."""

import logging
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import trange

from mrd import plots
from mrd._core.errors import UserError, as_user_error
from mrd._core.inputs import check_count, check_positive
from mrd.datasets.toy import Target
from mrd.store import files
from mrd.store.records import SAMPLES
from mrd.tasks.toy.scores import score
from mrd.training.job import Job, Outcome

log = logging.getLogger(__name__)

SCORED_POINTS = 2048
LOG_EVERY = 50


@dataclass(frozen=True)
class Transformation:
    """conf/task/toy.yaml describes the settings."""

    points: int
    width: int
    steps: int
    batch_size: int
    learning_rate: float
    input_gain: float

    def __post_init__(self) -> None:
        check_count(self.batch_size, "batch_size", least=2)
        check_count(self.points, "points", least=self.batch_size)
        check_positive(self.input_gain, "input_gain")
        check_count(self.width, "width")
        check_count(self.steps, "steps")
        check_positive(self.learning_rate, "learning_rate")

    def run(self, job: Job) -> Outcome:
        target: Target = job.dataset(job.data)
        random = np.random.default_rng(job.seed)
        training = target.draw(self.points, random)
        # The network works at unit scale. One factor for both axes keeps the target's shape.
        centre, scale = training.mean(0), training.var(0).mean() ** 0.5
        network = _perceptron(self.width, self.input_gain)
        self._train(network, torch.tensor((training - centre) / scale).float(), job)

        with torch.no_grad():
            generated = network(torch.randn(SCORED_POINTS, 2)).numpy() * scale + centre
        real = target.draw(SCORED_POINTS, random)
        metrics = score(generated, real, target.reach)
        # What a perfect generator and a shapeless one would score gives the numbers their meaning.
        yardsticks = {
            "target": target.draw(SCORED_POINTS, random),
            "gaussian": random.multivariate_normal(centre, np.cov(training.T), SCORED_POINTS),
        }
        for name, points in yardsticks.items():
            metrics |= {
                f"{name}_{key}": value for key, value in score(points, real, target.reach).items()
            }

        with files.atomic(job.folder / SAMPLES) as temporary:
            np.savez(temporary, real=real, generated=generated)
        picture = job.folder / "samples.png"
        plots.save(
            plots.samples([[plots.Panel("Generated points over the target", real, generated)]]),
            picture,
        )
        return Outcome(metrics, images=(picture,))

    def _train(self, network: nn.Module, training: Tensor, job: Job) -> None:
        if job.distance is None:
            raise UserError("task=toy needs a distance as its loss, such as distance=mrd.")
        optimiser = torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, self.steps)
        for step in trange(self.steps, desc=type(job.distance).__name__, disable=None, leave=False):
            real = training[torch.randperm(len(training))[: self.batch_size]]
            generated = network(torch.randn(self.batch_size, 2))
            with as_user_error(
                f"Training broke down at step {step}; try a lower task.learning_rate"
            ):
                loss = job.distance(real, generated)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            if step % LOG_EVERY == 0:
                job.log({"loss": loss.item()}, step)
            if step == 0 and loss == 0:
                log.warning("The loss is 0 from the start: this distance cannot see the target.")


def _perceptron(width: int, input_gain: float) -> nn.Sequential:
    """The network of appendix A.2."""
    first = nn.Linear(2, width)
    with torch.no_grad():
        first.weight.mul_(input_gain)
        first.bias.mul_(input_gain)
    return nn.Sequential(
        first,
        nn.Tanh(),
        nn.Linear(width, width),
        nn.Tanh(),
        nn.Linear(width, width),
        nn.Tanh(),
        nn.Linear(width, 2),
    )
