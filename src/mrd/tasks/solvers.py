"""The MRD paper's Figure 1: time and error of Algorithm 1 and our exact solver against CVXPY."""

import time
import timeit
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Literal

import cvxpy
import numpy as np
import torch

from mrd import plots
from mrd._core.errors import as_user_error
from mrd._core.options import Count
from mrd.distances.base import Distance
from mrd.distances.mrd import MRD
from mrd.kernels import Kernel, Linear, check_kernel
from mrd.training.job import Job, Outcome


@dataclass(frozen=True)
class SolverComparison:
    """conf/task/solvers.yaml describes the settings."""

    sizes: list[Count]
    kernel: Kernel
    reference: Literal["cvxpy", "exact"] = "cvxpy"

    def __post_init__(self) -> None:
        check_kernel(self.kernel)

    def run(self, job: Job) -> Outcome:
        draw, random = job.dataset(job.data), np.random.default_rng(job.seed)
        ours: dict[str, Distance] = {
            solver: MRD(self.kernel, solver, reduction="sum") for solver in ("search", "exact")
        }
        if job.distance is not None:
            ours["distance"] = job.distance
        reference = (
            ours.pop("exact")
            if self.reference == "exact"
            else partial(cvxpy_mrd, kernel=self.kernel)
        )
        reference(np.eye(2), np.ones((2, 2)))  # This keeps its start-up out of the times.
        metrics: dict[str, float] = {}
        for size in sorted(set(self.sizes)):
            x, y = draw(size, random)
            start = time.perf_counter()
            optimum = float(reference(x, y))
            row = {f"{self.reference}_seconds": time.perf_counter() - start}
            for name, distance in ours.items():
                with as_user_error("The sets do not suit this distance"):
                    value = float(distance(x, y))
                row[f"{name}_seconds"] = median(
                    timeit.repeat(partial(distance, x, y), number=1, repeat=9)
                )
                if name != "distance":
                    row[f"{name}_error"] = value / optimum - 1
            job.log(row, size)
            metrics |= {f"{name}_{size}": value for name, value in row.items()}
        picture = job.folder / "solvers.png"
        plots.save(plots.solvers(sorted(set(self.sizes)), [metrics]), picture)
        return Outcome(metrics, images=(picture,))


def cvxpy_mrd(x: np.ndarray, y: np.ndarray, kernel: Kernel) -> float:
    """The MRD of two sets, with equal weights and summed residuals."""
    if not isinstance(kernel, Linear):
        x, y = np.split(_features(x, y, kernel), [len(x)])
    return float(np.sqrt((_residual(x, y) + _residual(y, x)) / 2))


def _features(x: np.ndarray, y: np.ndarray, kernel: Kernel) -> np.ndarray:
    values, vectors = np.linalg.eigh(
        kernel.joint_gram(torch.tensor(x)[None], torch.tensor(y)[None])[0].numpy()
    )
    return vectors * np.sqrt(values.clip(min=0))


def _residual(target: np.ndarray, source: np.ndarray) -> float:
    coefficients = cvxpy.Variable((len(target), len(source)))
    problem = cvxpy.Problem(
        cvxpy.Minimize(cvxpy.sum_squares(target - coefficients @ source)),
        [cvxpy.sigma_max(coefficients) <= 1],
    )
    return max(0.0, problem.solve(solver=cvxpy.CLARABEL))
