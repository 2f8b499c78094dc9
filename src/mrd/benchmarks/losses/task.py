"""One loss on one problem: the score after a number of steps, and after a span of time."""

import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import Tensor

from mrd import plots
from mrd._core.errors import UserError
from mrd._core.options import Count, Positive, TwoOrMore
from mrd.benchmarks.losses.models import Model
from mrd.benchmarks.losses.problems import Problem
from mrd.distances.base import Distance
from mrd.distances.mmd import MMD
from mrd.training.job import Job, Outcome
from mrd.training.loop import measured

# Time is counted in steps with this loss, so that it means the same on any machine.
CLOCK = MMD(unbiased=True, squared=True, precision="float32")
TIMED_STEPS = 30
DRAWN_POINTS = 256


@dataclass(frozen=True)
class LossTrial:
    """conf/task/losses.yaml describes the settings."""

    steps: Count
    batch_size: TwoOrMore
    pace: Positive
    weights: list[Positive]
    equal_time: bool
    equal_steps: bool = True
    block: TwoOrMore | None = None

    def run(self, job: Job) -> Outcome:
        if job.distance is None:
            raise UserError("task=losses needs a distance as its loss, such as distance=debiased.")
        if self.block and self.batch_size % self.block:
            raise UserError("task.block must divide task.batch_size.")
        problem: Problem = job.dataset(job.data)
        distance, model, batches = job.distance, problem.make(), {}
        tried = self.weights if model.has_own_loss else [1.0]
        steps, metrics = max(1, round(self.steps * model.share_of_steps)), {}
        if not self.equal_steps:
            metrics["step_cost"] = self._cost(problem, distance, tried[0])
            steps = max(1, round(steps / metrics["step_cost"]))

        def score_after(steps: int, weight: float) -> float:
            torch.manual_seed(job.seed)
            training = _Training(self, problem.make(), distance, weight, self.block)
            schedule = torch.optim.lr_scheduler.CosineAnnealingLR(training.optimiser, steps)
            for step in range(1, steps + 1):
                training.step(step)
                schedule.step()
            torch.manual_seed(job.seed + 1)
            with torch.no_grad():
                score = training.model.score()
                batches[steps, weight] = training.model.batch(DRAWN_POINTS)[:2]
            return score

        score, weight = min((score_after(steps, weight), weight) for weight in tried)
        metrics |= {"score": score, "weight": weight} if model.has_own_loss else {"score": score}
        picture = _draw(job.folder, *batches[steps, weight])
        if self.equal_time and self.equal_steps:
            cost = self._cost(problem, distance, weight)
            in_time = score_after(max(1, round(steps / cost)), weight)
            metrics |= {"step_cost": cost, "score_in_time": in_time}
        return Outcome(metrics, problem.files, (problem.description,), (picture,))

    def _cost(self, problem: Problem, distance: Distance, weight: float) -> float:
        """A step's time over the clock's. They take turns, so a busy machine slows both alike."""
        losses = (distance, weight, self.block), (CLOCK, weight, None)
        trainings = [_Training(self, problem.make(), *loss) for loss in losses]
        steps = range(1, min(self.steps, TIMED_STEPS) + 1)
        times = [[training.step(step) for training in trainings] for step in steps]
        own, clock = map(median, zip(*times, strict=True))
        return own / clock


def _draw(folder: Path, x: Tensor, y: Tensor) -> Path:
    """The two batches that the loss compares, along their joint first two principal axes."""
    both = torch.cat([x, y]).detach().nan_to_num().numpy()
    plane = PCA(2, random_state=0).fit_transform(both)
    batch = np.repeat([0, 1], [len(x), len(y)])
    title = "The loss's two batches, after training"
    plots.save(plots.embedding(plane, batch, title), path := folder / "batches.png")
    return path


class _Training:
    def __init__(
        self, task: LossTrial, model: Model, distance: Distance, weight: float, block: int | None
    ) -> None:
        self.model, self.distance, self.weight, self.block = model, distance, weight, block
        self.batch_size, rate = task.batch_size, task.pace * model.learning_rate
        self.optimiser = torch.optim.Adam(model.parameters(), rate, fused=True)

    def step(self, number: int) -> float:
        """Takes one step, and returns its seconds."""
        start = time.perf_counter()
        x, y, own_loss = self.model.batch(self.batch_size)
        if self.block:
            x, y = (batch.unfold(0, self.block, self.block).mT for batch in (x, y))
        loss = measured(self.distance, x, y, number, "batches").mean()
        self.optimiser.zero_grad()
        (loss if own_loss is None else own_loss + self.weight * loss).backward()
        self.optimiser.step()
        return time.perf_counter() - start
