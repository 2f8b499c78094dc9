"""The time that a distance takes beside the Wasserstein distance, as a loss and for all pairs."""

import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median

import numpy as np
import ot
import torch
from torch import Tensor

from mrd import plots
from mrd._core.errors import UserError, as_user_error
from mrd._core.options import Count, TwoOrMore
from mrd.distances.base import Distance
from mrd.distances.wasserstein import Wasserstein
from mrd.pairs.blocks import LARGEST_SMALL_SET
from mrd.pairs.matrix import pairwise
from mrd.training.job import Job, Outcome

USES = {"loss": "As a loss", "pairs": "All pairs"}


@dataclass(frozen=True)
class Cost:
    """conf/task/cost.yaml describes the settings."""

    sizes: list[TwoOrMore]
    points: Count
    rounds: Count

    def run(self, job: Job) -> Outcome:
        if job.distance is None:
            raise UserError("task=cost needs a distance to time, such as distance=mrd.")
        draw, random = job.dataset(job.data), np.random.default_rng(job.seed)
        # Until it has freed a large block, malloc returns memory to the system after every call,
        # which it does not do in a long run. So the largest size comes first.
        sizes = sorted(set(self.sizes), reverse=True)
        metrics: dict[str, float] = {}
        for size in sizes:
            drawn = [draw(size, random) for _ in range(max(1, self.points // size))]
            xs, ys = torch.tensor(np.array(drawn), dtype=torch.float32).unbind(1)
            x, y = (sets[0].clone().requires_grad_() for sets in (xs, ys))
            # Ours comes first. The quicker of the others stands for the Wasserstein distance.
            distances = job.distance, Wasserstein(2)
            calls: dict[str, list[Callable[[], object]]] = {
                "loss": [partial(_differentiate, loss, x, y) for loss in (*distances, _emd2)],
                "pairs": [partial(_all_pairs, distance, xs, ys) for distance in distances],
            }
            for use, rivals in calls.items():
                with as_user_error("The sets do not suit this distance"):
                    ours, *theirs = self._seconds(rivals)
                metrics[f"{use}_speed_{size}"] = min(theirs) / ours
                metrics[f"{use}_seconds_{size}"] = ours
        curves = {name: [metrics[f"{use}_speed_{n}"] for n in sizes] for use, name in USES.items()}
        figure = plots.by_setting("Points in each set", sizes, {"Speed over Wasserstein's": curves})
        plots.save(figure, picture := job.folder / "cost.png")
        return Outcome(metrics, images=(picture,))

    def _seconds(self, calls: Sequence[Callable[[], object]]) -> list[float]:
        """Each call's median time after a warm-up. They take turns, so drift affects all alike."""
        times = [[timeit.timeit(call, number=1) for call in calls] for _ in range(self.rounds + 1)]
        return [median(column) for column in zip(*times[1:], strict=True)]


def _differentiate(loss: Callable[[Tensor, Tensor], Tensor], x: Tensor, y: Tensor) -> None:
    torch.autograd.grad(loss(x, y), (x, y))


def _all_pairs(distance: Distance, xs: Tensor, ys: Tensor) -> object:
    """For larger sets `pairwise` has no compiled code, and can be slower than a loop."""
    if xs.shape[1] <= LARGEST_SMALL_SET:
        return pairwise(list(xs), distance, list(ys), progress=False)
    return [distance(x, y) for x in xs for y in ys]


def _emd2(x: Tensor, y: Tensor) -> Tensor:
    """POT's exact transport, with its checks off."""
    weights = x.new_full((len(x),), 1 / len(x))
    return ot.emd2(weights, weights, ot.dist(x, y), numItermax=10**8, check_marginals=False)
