"""How often each two-sample test reports a difference, over many draws of one case."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import ks_2samp, mannwhitneyu
from sklearn.svm import SVC
from tqdm.auto import trange

from mrd import plots
from mrd._core.options import Count, Share, check_choice
from mrd.benchmarks.two_sample.cases import Case
from mrd.comparison import pooling
from mrd.comparison.procedure import Procedure
from mrd.comparison.samples import of_arrays
from mrd.training.job import Job, Outcome


class Trial(NamedTuple):
    case: Case
    x: np.ndarray
    y: np.ndarray
    permutations: int
    seed: int

    def for_peers(self) -> list[np.ndarray]:
        """Scaled as `compare` scales them. The peers know no groups, so get a mean for each."""
        size = self.case.rows_a_group
        x, y = (sample.reshape(-1, size, sample.shape[1]).mean(1) for sample in (self.x, self.y))
        return np.split(pooling.scaled(np.vstack([x, y]), self.case.standardise), [len(x)])


def ours(distances: Any, trial: Trial) -> float:
    """`compare`'s p-value, without the time that its effect and its scores take."""
    case, x, y, permutations, seed = trial
    labels = np.arange(len(x) + len(y)) // case.rows_a_group
    groups = (labels[: len(x)], labels[len(x) :]) if case.rows_a_group > 1 else None
    procedure = Procedure(seed, permutations, distances, case.standardise)
    return min(procedure.test(of_arrays(x, y), groups).p_values.values())


def median_mmd(trial: Trial) -> float:
    """The unbiased MMD under a Gaussian kernel as wide as the median distance."""
    distances = pdist(np.concatenate(trial.for_peers()))
    return _permuted(np.exp(-np.square(distances / np.median(distances[distances > 0])) / 2), trial)


def energy(trial: Trial) -> float:
    """The unbiased energy distance, which is the MMD whose kernel is minus the distance."""
    return _permuted(-pdist(np.concatenate(trial.for_peers())), trial)


def _permuted(similarities: np.ndarray, trial: Trial) -> float:
    gram = squareform(similarities)
    n, m = (len(sample) // trial.case.rows_a_group for sample in (trial.x, trial.y))
    in_x = np.tile(1.0 * (np.arange(n + m) < n), (1 + trial.permutations, 1))
    in_x[1:] = np.random.default_rng(trial.seed).permuted(in_x[1:], axis=1)
    a = in_x @ gram
    b = gram.sum(0) - a
    values = (a * in_x / n / (n - 1) + (b / m / (m - 1) - 2 * a / n / m) * (1 - in_x)).sum(1)
    return float(np.mean(values >= values[0] - 1e-12))


def classifier(trial: Trial) -> float:
    """A support-vector machine learns from every other row, and a rank test judges the rest."""
    x, y = trial.for_peers()
    labels = np.repeat([0, 1], [len(x[::2]), len(y[::2])])
    model = SVC(class_weight="balanced").fit(np.concatenate([x[::2], y[::2]]), labels)
    of_x, of_y = (model.decision_function(rows[1::2]) for rows in (x, y))
    return float(mannwhitneyu(of_x, of_y, alternative="less").pvalue)


def kolmogorov_smirnov(trial: Trial) -> float:
    """The test on each column, with Bonferroni's correction for the columns that vary."""
    x, y = trial.for_peers()
    points = np.concatenate([x, y])
    # The column with the widest gap has the least p-value, and SciPy is slow over hundreds.
    steps = np.repeat([1 / len(x), -1 / len(y)], [len(x), len(y)])[points.argsort(0)]
    rises = np.diff(np.sort(points, 0), axis=0) > 0
    widest = (abs(steps.cumsum(0)[:-1]) * rises).max(0).argmax()
    return float(min(1, ks_2samp(x[:, widest], y[:, widest]).pvalue * rises.any(0).sum()))


TESTS: dict[str, Callable[[Trial], float]] = {
    "compare": partial(ours, ("mmd", "mrd")),
    "mrd_alone": partial(ours, "mrd"),
    "mmd_alone": partial(ours, "mmd"),
    "median_mmd": median_mmd,
    "energy": energy,
    "classifier": classifier,
    "ks": kolmogorov_smirnov,
}


@dataclass(frozen=True)
class Power:
    """conf/task/two_sample.yaml describes the settings."""

    revision = 2  # `compare` tests apart the columns that do not bind the rows.

    tests: list[str]
    trials: Count
    permutations: Count
    level: Share

    def __post_init__(self) -> None:
        if not isinstance(self.tests, list):
            raise ValueError(f"tests must be a list such as [compare,ks], not {self.tests!r}")
        for name in self.tests:
            check_choice(name, "each of tests", TESTS)

    def run(self, job: Job) -> Outcome:
        case = job.dataset(job.data, job.cache)
        tests = {name: TESTS[name] for name in ("compare", *self.tests)}
        if job.distance is not None:
            tests["distance"] = partial(ours, job.distance)
        rejected = np.zeros((len(tests), self.trials), dtype=bool)
        for index in trange(self.trials, desc="trials", disable=None, leave=False):
            # Cases get different draws, so that a mean over them averages their noise.
            random = np.random.default_rng([job.seed, index, *case.description.encode()])
            x, y = case.draw(random)
            trial = Trial(case, x, y, self.permutations, int(random.integers(2**31)))
            rejected[:, index] = [test(trial) <= self.level for test in tests.values()]

        metrics = dict(zip(tests, rejected.mean(1).tolist(), strict=True))
        # All tests see the same draws, so the error of a difference follows from these shares.
        for name, disagrees in [*zip(tests, rejected != rejected[0], strict=True)][1:]:
            metrics[f"{name}_disagrees"] = float(disagrees.mean())
        shares = {name: plots.Measured(*[metrics[name]] * 3) for name in tests}
        figure = plots.side_by_side({"The share of trials that report a difference": shares})
        plots.save(figure, picture := job.folder / "rejections.png")
        materials = (f"{case.description}; {len(x)} and {len(y)} rows",)
        return Outcome(metrics, case.files, materials, (picture,))
