"""The tests that are scored. Each gives a trial's p-value."""

import atexit
import shutil
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import ks_2samp, mannwhitneyu
from sklearn.svm import SVC

from mrd.comparison import pooling
from mrd.comparison.two_samples import compare
from mrd.tasks.two_sample.cases import Case


class Trial(NamedTuple):
    case: Case
    x: np.ndarray
    y: np.ndarray
    permutations: int
    seed: int

    def for_peers(self) -> list[np.ndarray]:
        """Scaled as `compare` scales them. The peers know no groups, so get a mean for each."""
        size = self.case.rows_a_group
        x, y = (one.reshape(-1, size, one.shape[1]).mean(1) for one in (self.x, self.y))
        return np.split(pooling.pooled(x, y, self.case.standardise), [len(x)])


def ours(distances: Any, trial: Trial) -> float:
    case, x, y, permutations, seed = trial
    groups = np.arange(len(x) + len(y)) // case.rows_a_group
    return compare(
        x,
        y,
        seed=seed,
        permutations=permutations,
        distances=distances,
        groups=(groups[: len(x)], groups[len(x) :]),
        standardise=case.standardise,
    ).p_value


def median_mmd(trial: Trial) -> float:
    """The unbiased MMD under a Gaussian kernel as wide as the median distance."""
    x, y = trial.for_peers()
    distances, n, m = pdist(np.concatenate([x, y])), len(x), len(y)
    gram = squareform(np.exp(-np.square(distances / np.median(distances[distances > 0])) / 2))
    in_x = np.tile(1.0 * (np.arange(n + m) < n), (1 + trial.permutations, 1))
    in_x[1:] = np.random.default_rng(trial.seed).permuted(in_x[1:], axis=1)
    a, b = in_x @ gram, (1 - in_x) @ gram
    values = (a * in_x / n / (n - 1) + (b / m / (m - 1) - 2 * a / n / m) * (1 - in_x)).sum(1)
    return float(np.mean(values >= values[0] - 1e-12))


def energy(trial: Trial) -> float:
    """The energy test by permutation. hyppo's default, a chi-square bound, has less power."""
    ksample = _hyppos_tests()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of replications is low")
        found = ksample.Energy().test(
            *trial.for_peers(), reps=trial.permutations, auto=False, random_state=trial.seed
        )
    return float(found.pvalue)


def _hyppos_tests() -> ModuleType:
    """Imported late, as their first use compiles for a minute."""
    try:
        return import_module("hyppo.ksample")
    except RuntimeError:
        # They insist on Numba's cache, and neither their folder nor the home folder is writable.
        numba.config.CACHE_DIR = folder = tempfile.mkdtemp()  # type: ignore[attr-defined]
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return import_module("hyppo.ksample")


def classifier(trial: Trial) -> float:
    """A support-vector machine learns from every other row, and a rank test judges the rest."""
    x, y = trial.for_peers()
    labels = np.repeat([0, 1], [len(x[::2]), len(y[::2])])
    model = SVC(class_weight="balanced").fit(np.concatenate([x[::2], y[::2]]), labels)
    of_x, of_y = (model.decision_function(one[1::2]) for one in (x, y))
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
