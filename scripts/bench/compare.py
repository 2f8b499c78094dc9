"""The two-sample test, on normal points in 20 columns: its scores, its speed and its memory."""

import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from hyppo.ksample import MMD
from sklearn.metrics import roc_auc_score
from timing import medians, peak_bytes, seconds, verdict

import mrd


def samples(rows, seed=0):
    return np.random.default_rng(seed).normal(size=(2, rows, 20))


def large(rows):
    """With the default 999 permutations, in a process of its own."""
    mrd.compare(*samples(10))
    return seconds(partial(mrd.compare, *samples(rows))), peak_bytes()


def where():
    """With 300 points a side."""
    areas, firsts, quiet = [], [], []
    for seed in range(100, 300):
        x, y = samples(300, seed)
        is_new, related = np.arange(300) < 15, y.copy()
        related[:, 1] = 0.8 * y[:, 0] + 0.6 * y[:, 1]
        with_mode = y + 5 * np.outer(is_new, np.arange(20) == 0)
        found = [mrd.compare(x, one, permutations=1) for one in (with_mode, related, y)]
        areas.append(roc_auc_score(is_new, found[0].y_scores))
        firsts.append({*found[1].column_scores.argsort()[-2:]} == {0, 1})
        quiet.append(found[2].column_scores.max() > 1)
    verdict("a mode of 5%, five deviations away, mean AUC", np.mean(areas), at_least=0.95, unit="")
    verdict("a new correlation's columns come first", np.mean(firsts), at_least=0.9, unit="")
    print(f"  with no change, some column's score passes 1 in {np.mean(quiet):.1%} of 200 trials")


def run():
    where()
    warnings.filterwarnings("ignore", "The number of replications is low")
    x, y = samples(500)
    tests = partial(mrd.compare, x, y, permutations=200), partial(MMD().test, x, y, 200, auto=False)
    ours, peer = medians(tests, 3)
    label = f"500 a side, 200 permutations, {ours:.2f} s over hyppo's {peer:.2f} s"
    verdict(label, ours / peer, at_most=1)
    found = []
    for rows in (10_000, 100_000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            found.append(pool.submit(large, rows).result())
    (small, _), (time, peak) = found
    verdict(f"100,000 a side {time:.0f} s over 10,000 {small:.0f} s", time / small, at_most=12)
    verdict("100,000 a side, peak memory", peak / 1e9, at_most=2, unit=" GB")
