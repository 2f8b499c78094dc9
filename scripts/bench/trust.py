"""`mrd.compare` with no option set: false alarms on dependent rows, and the effect's interval."""

from functools import partial

import numpy as np
import pandas as pd

import mrd
from mrd.tasks.two_sample import generated

TRIALS, PERMUTATIONS = 300, 99


def visits(random, count, change):
    """Four shuffled rows for each patient, who is named in a column."""
    patients = np.repeat(random.integers(10**6, size=count // 4), 4)
    rows = pd.DataFrame(generated.grouped(random, count, change)).assign(patient=patients)
    return rows.sample(frac=1, random_state=random)


def series(dim, memory):
    return partial(generated.series, dim=dim, memory=memory)


def normal(dim, columns):
    return partial(generated.shift, dim=dim, columns=columns)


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
    print(f"  False alarms at level 0.05 in {TRIALS} trials: by default; with independent=True")
    for name, (make, rows) in DEPENDENT.items():
        usual, naive = (
            np.mean(
                [
                    one.differs
                    for one in trials(make, rows, 0, permutations=PERMUTATIONS, independent=flag)
                ]
            )
            for flag in (False, True)
        )
        print(f"  {name}: {usual:.3f}; {naive:.3f}", flush=True)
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
