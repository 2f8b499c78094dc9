"""The MRD paper's section 4: how far noise moves MRD, beside the bounds that it proves."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from mrd import bounds, plots
from mrd._core.options import Count, Positive, Share, TwoOrMore
from mrd.distances.mrd import MRD
from mrd.kernels import Gaussian, Linear
from mrd.training.job import Job, Outcome

TITLES = {
    "linear": "Linear MRD (Theorem 4.1)",
    "kernel_entry": "A kernel matrix's entries (Lemma 4.2)",
    "kernel": "Gaussian MRD (Theorem 4.3)",
    "distance": "The chosen distance (no bound)",
}


@dataclass(frozen=True)
class Robustness:
    """conf/task/robustness.yaml describes the settings."""

    points: TwoOrMore
    sigmas: list[Positive]
    trials: Count
    bandwidth: Positive
    probability: Share

    def run(self, job: Job) -> Outcome:
        x, y = torch.tensor(job.dataset(job.data)(self.points, np.random.default_rng(job.seed)))
        kernel, sigmas = Gaussian(self.bandwidth), sorted(self.sigmas)
        measures: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
            "linear": MRD(Linear(), reduction="sum"),
            "kernel_entry": kernel,
            "kernel": MRD(kernel, reduction="sum"),
        }
        if job.distance is not None:
            measures["distance"] = job.distance
        # Each bound fails with probability events · e⁻ᵗ, so each needs its own t.
        t = -np.log(1 - self.probability) + np.log([1, self.points**2, (2 * self.points) ** 2])
        theory = {
            "linear": partial(bounds.linear_noise_bound, t=t[0]),
            "kernel_entry": partial(
                bounds.kernel_entry_noise_bound, t=t[1], bandwidth=self.bandwidth
            ),
            "kernel": partial(bounds.kernel_noise_bound, t=t[2], bandwidth=self.bandwidth),
        }

        noise = torch.randn(2, self.trials, *x.shape, dtype=x.dtype)
        metrics, curves = {}, {}
        for name, measure in measures.items():
            clean = measure(x, y)
            moved = [
                measure(x + sigma * noise[0], y + sigma * noise[1]) - clean for sigma in sigmas
            ]
            changes = torch.stack(moved).abs().reshape(len(sigmas), self.trials, -1).amax(2).numpy()
            limits = None
            if name in theory:
                limits = np.array(
                    [float(theory[name](x, y, sigma=sigma).change) for sigma in sigmas]
                )
                metrics[f"{name}_share_of_bound"] = float((changes / limits[:, None]).max())
                metrics[f"{name}_violations"] = float((changes > limits[:, None]).mean())
            else:
                metrics[f"{name}_largest_change"] = float(changes.max())
            curves[TITLES[name]] = changes, limits

        picture = job.folder / "robustness.png"
        plots.save(plots.robustness(sigmas, curves), picture)
        return Outcome(metrics, images=(picture,))
