from dataclasses import dataclass

import numpy as np

from mrd.tasks.job import Job, Outcome


@dataclass(frozen=True)
class Separation:
    """How often a distance puts a cloud nearer to its own kind than to the other kind."""

    points: int
    trials: int

    def run(self, job: Job) -> Outcome:
        draw, random = job.dataset(job.data), np.random.default_rng(job.seed)
        right = 0
        for _ in range(self.trials):
            (x, other), (same, _) = draw(self.points, random), draw(self.points, random)
            right += bool(job.distance(x, same) < job.distance(x, other))
        return Outcome({"accuracy": right / self.trials})
