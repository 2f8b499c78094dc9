"""The tables of two-sample tests, from made-up trials."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from stored_runs import made_up

from mrd.benchmarks.two_sample import cases
from mrd.report import cells
from mrd.report.benchmarks import power

TRIALS = 400


def record(case, ours, theirs, seed=0):
    """Each is which trials a test rejected. The energy test has `theirs`, and other peers none."""
    found = dict.fromkeys(power.PEERS, np.zeros(TRIALS, bool)) | {"compare": ours, "energy": theirs}
    metrics = {name: one.mean() for name, one in found.items()}
    metrics |= {f"{name}_disagrees": (one != ours).mean() for name, one in found.items()}
    config = {"task": {"trials": TRIALS, "permutations": 9, "level": 0.05}, "seed": seed}
    config |= {"dataset": {"case": case}, "names": {"dataset": "cases"}, "distance": None}
    config["budget"] = {"name": "cpu"}
    return made_up(Path(case), "Power", config, metrics)


def first(count):
    return np.arange(TRIALS) < count


def test_each_case_that_differs_belongs_to_one_stage():
    names = [name for name in (*cases.GENERATED, *cases.MNIST, *cases.OFFICE) if "null" not in name]
    assert sorted(names) == sorted(sum(power.STAGES.values(), ()))


def test_a_lead_has_the_paired_interval_over_all_seeds():
    ours, theirs = np.random.default_rng(0).random((2, 2, TRIALS)) < [[[0.6]], [[0.5]]]
    cell = [record("shift", ours[seed], theirs[seed], seed) for seed in (0, 1)]
    expected = stats.ttest_rel(1.0 * ours.ravel(), 1.0 * theirs.ravel()).confidence_interval()
    low, _, high = power.lead([cell], "energy")
    assert (low, high) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(("ours", "ahead"), [(290, "Energy"), (299, ""), (350, "")])
def test_a_peer_is_ahead_if_its_lead_is_clear(ours, ahead):
    run = record("shift", first(ours), first(300))
    (line,) = power.build(cells.grid([run], power.column)).rows
    assert line[-1] == ahead


def test_a_mean_needs_every_case():
    runs = [record(case, first(100), first(120)) for case in power.HELD_OUT]
    whole, part = (power.build(cells.grid(some, power.column)).rows for some in (runs, runs[:-1]))
    assert whole[-1][0] == "Mean, held-out" and whole[-1][1].startswith("0.25")
    assert not any(line[0].startswith("Mean") for line in part)
