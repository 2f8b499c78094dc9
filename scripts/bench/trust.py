"""`mrd.compare` with no option set: false alarms on dependent rows, and the effect's interval."""

from functools import partial

import numpy as np
import pandas as pd

import mrd
from mrd.benchmarks.two_sample import generated

TRIALS, PERMUTATIONS, SHIFT = 300, 99, 0.7


def visits(random, count, change):
    """Four shuffled rows for each patient, who is named in a column."""
    patients = np.repeat(random.integers(10**6, size=count // 4), 4)
    rows = pd.DataFrame(generated.grouped(random, count, change)).assign(patient=patients)
    return rows.sample(frac=1, random_state=random)


def series(dim, memory):
    return partial(generated.series, dim=dim, memory=memory)


def normal(dim, columns):
    return partial(generated.shift, dim=dim, columns=columns)


def near_copies(random, count, change):
    rows = random.normal(change, 1, (count // 3, 8)).repeat(3, 0)
    return random.permutation(random.normal(rows, 0.05))


def seasons(random, count, change):
    return 4 * np.sin(np.arange(count) / 30)[:, None] + generated.series(
        random, count, change, 2, 0.8
    )


def beside(dependent, columns=1):
    """One dependent column that does not change, beside independent ones that do."""

    def make(random, count, change):
        return np.c_[dependent(random, count), random.normal(change, 1, (count, columns))]

    return make


def walk(random, count):
    return random.normal(size=count).cumsum()


def faintly_bound(random, count, change):
    """Ten rows a patient, who decides one column and a twentieth of five others' variance."""
    own = random.normal(size=(count // 10, 6)).repeat(10, 0) * [3, *[0.23] * 5]
    rows = pd.DataFrame(own + random.normal(change, 1, own.shape))
    return rows.assign(patient=random.integers(10**6, size=count // 10).repeat(10))


DEPENDENT = {
    "independent rows, 100 by 3": (normal(3, 3), 100),
    "each row twice, 100 by 3": (generated.copied, 100),
    "4 rows a subject in turn, 100 by 5": (generated.grouped, 100),
    "4 rows a patient, shuffled, with the patient's column": (visits, 100),
    "the same without that column": (lambda *given: visits(*given).drop(columns="patient"), 100),
    "AR(0.3), 100 by 2": (series(2, 0.3), 100),
    "AR(0.8), 60 by 2": (series(2, 0.8), 60),
    "AR(0.8), 300 by 1": (series(1, 0.8), 300),
    "AR(0.8), 100 by 20": (series(20, 0.8), 100),
    "AR(0.95), 300 by 3": (series(3, 0.95), 300),
    "three near copies of each row, 90 by 8": (near_copies, 90),
    "seasons in step, with AR(0.8), 400 by 2": (seasons, 400),
    "a random walk beside an independent column, 300 rows": (beside(walk), 300),
    "AR(0.9) beside 5 independent columns, 300 rows": (
        beside(partial(series(1, 0.9), change=0), 5),
        300,
    ),
    "10 rows a patient, who binds one column of 6 strongly, 200 rows": (faintly_bound, 200),
}
DRIFTS = {
    "no change, 5 columns": (normal(5, 5), 0),
    "1 column moved by 0.5": (normal(1, 1), 0.5),
    "3 of 10 columns moved by 0.5": (normal(10, 3), 0.5),
    "1 of 10 columns moved by 6": (normal(10, 1), 6),
    "5 columns wider by half": (partial(generated.scale, dim=5, columns=5), 0.5),
    "log-normal columns moved": (partial(generated.skewed_shift, dim=4), 1),
    "30% in a new mode": (partial(generated.mode, dim=4, spread=1), 0.3),
    "subjects of 4 rows moved by 0.7": (generated.grouped, 0.7),
    "AR(0.8) moved by 1": (series(2, 0.8), 1),
}


def trials(make, rows, change, **options):
    random = np.random.default_rng(0)
    pairs = ((make(random, rows, 0), make(random, rows, change)) for _ in range(TRIALS))
    return [mrd.compare(*pair, seed=seed, **options) for seed, pair in enumerate(pairs)]


def run():
    print(
        f"  At level 0.05 in {TRIALS} trials: false alarms by default, and with independent=True;"
    )
    print(f'  "cannot tell" with no change; the power at a shift of {SHIFT}, by default')
    for name, (make, rows) in DEPENDENT.items():
        usual, naive, moved = (
            np.array(
                [
                    one.verdict
                    for one in trials(
                        make, rows, change, permutations=PERMUTATIONS, independent=flag
                    )
                ]
            )
            for change, flag in ((0, False), (0, True), (SHIFT, False))
        )
        shares = [usual == "differ", naive == "differ", usual == "cannot tell", moved == "differ"]
        print(f"  {name}: {'; '.join(f'{one.mean():.3f}' for one in shares)}", flush=True)
    print("  The effect at 20,000 rows a side; its mean and the interval's coverage at 60 and 240")
    quick = {"permutations": 1, "distances": "mrd"}
    for name, (make, change) in DRIFTS.items():
        random = np.random.default_rng(1)
        large = make(random, 20_000, 0), make(random, 20_000, change)
        truth, found = change and mrd.compare(*large, **quick).effect, []
        for rows in (60, 240):
            results = trials(make, rows, change, **quick)
            low, high = np.transpose([one.effect_interval for one in results])
            mean = np.nanmean([one.effect for one in results])
            found.append(f"{mean:.3f}, {np.mean((low <= truth) & (truth <= high)):.2f}")
        print(f"  {name}: {truth:.3f}; {'; '.join(found)}", flush=True)
