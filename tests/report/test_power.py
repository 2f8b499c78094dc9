"""The tables of two-sample tests, from made-up trials."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from mrd.report import cells
from mrd.report.papers import power
from mrd.store.records import Record
from mrd.tasks.two_sample import cases

TRIALS = 400


def record(case, ours, theirs, seed=0):
    """Each is which trials a test rejected. The energy test has `theirs`, and other peers none."""
    found = dict.fromkeys(power.PEERS, np.zeros(TRIALS, bool)) | {"compare": ours, "energy": theirs}
    metrics = {name: one.mean() for name, one in found.items()}
    metrics |= {f"{name}_disagrees": (one != ours).mean() for name, one in found.items()}
    config = {"task": {"trials": TRIALS, "permutations": 9, "level": 0.05}, "seed": seed}
    config |= {"dataset": {"case": case}, "names": {"dataset": "cases"}, "distance": None}
    config["budget"] = {"name": "cpu"}
    return Record(Path(case), config, metrics, 1.0, {"data": {}, "materials": []})


def first(count):
    return np.arange(TRIALS) < count


def outcomes(*runs):
    return {line[0]: line[2] for line in power.targets(cells.grid(runs, power.column)).rows}


def test_each_case_that_differs_belongs_to_one_half():
    names = [name for name in (*cases.GENERATED, *cases.MNIST, *cases.OFFICE) if "null" not in name]
    assert sorted(names) == sorted(power.DEVELOPMENT + power.HELD_OUT)
    assert len(power.DEVELOPMENT) == len(power.HELD_OUT)


def test_a_lead_has_the_paired_interval_over_all_seeds():
    ours, theirs = np.random.default_rng(0).random((2, 2, TRIALS)) < [[[0.6]], [[0.5]]]
    cell = [record("shift", ours[seed], theirs[seed], seed) for seed in (0, 1)]
    expected = stats.ttest_rel(1.0 * ours.ravel(), 1.0 * theirs.ravel()).confidence_interval()
    low, _, high = power.lead([cell], "energy")
    assert (low, high) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(("ours", "outcome"), [(290, "met"), (262, "undecided"), (200, "missed")])
def test_the_target_on_a_shift_and_the_peers_ahead(ours, outcome):
    run = record("shift", first(ours), first(300))
    assert outcomes(run) == {"Within 0.1 of the best peer on shift": outcome}
    (line,) = power.build(cells.grid([run], power.column)).rows
    assert line[-1] == "Energy"


@pytest.mark.parametrize(("alarms", "outcome"), [(28, "met"), (29, "missed")])
def test_one_null_case_above_the_level_misses_the_target(alarms, outcome):
    runs = record("null_a", first(5), first(0)), record("null_b", first(alarms), first(0))
    assert outcomes(*runs) == {"Level held on 2 null cases": outcome}


def test_a_mean_needs_every_case():
    runs = [record(case, first(100), first(120)) for case in power.HELD_OUT]
    target = "Mean power above every peer's, held-out cases"
    assert outcomes(*runs)[target] == "missed" and target not in outcomes(*runs[:-1])
