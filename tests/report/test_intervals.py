"""Intervals against SciPy's, and against how often they hold a known truth."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from mrd.report import claims, intervals
from mrd.report.claims import Effect, Outcome
from mrd.report.intervals import Estimate, Scores


def by_seed(values, first=0):
    return Scores(dict(enumerate(values, first)))


def test_intervals_equal_scipys():
    a, b = np.random.default_rng(0).normal(size=(2, 5)) * [[1], [3]]
    paired = intervals.difference(by_seed(a), by_seed(b)).interval()
    assert paired[::2] == approx(tuple(stats.ttest_rel(a, b).confidence_interval()))
    apart = intervals.difference(by_seed(a), by_seed(b[:3], 10)).interval()
    welch = stats.ttest_ind(a, b[:3], equal_var=False)
    assert apart[::2] == approx(tuple(welch.confidence_interval()))


def test_equal_methods_are_seldom_told_apart():
    draws = np.random.default_rng(0).normal(size=(1000, 2, 3))
    found = [claims.leads("x", "a", {"a": by_seed(a), "b": by_seed(b)})[0] for a, b in draws]
    assert 10 < sum(one.outcome() is Outcome.HOLDS for one in found) < 45  # 25 are expected


def test_a_true_claim_with_many_comparisons_is_seldom_called_smaller():
    """At 95% each, one of twenty true effects would fall short in two studies of five."""
    studies = np.random.default_rng(1).normal(1, 1, size=(100, 20, 5))
    outcomes = [
        min(Effect("", intervals.mean(runs), paper=1).outcome(len(study)) for runs in study)
        for study in studies
    ]
    assert sum(outcome <= Outcome.SMALLER for outcome in outcomes) <= 6


def test_an_exact_tie_is_no_win():
    (tie,) = claims.leads("x", "a", {"a": by_seed([1.0, 1.0]), "b": by_seed([1.0, 1.0])})
    assert tie.outcome() is Outcome.OPEN


def test_an_interval_from_halves_covers_the_documents_mean():
    """Every seed has the same score here, so an interval over seeds would cover nothing."""
    random, covered, widths = np.random.default_rng(2), 0, []
    for documents in random.normal(size=(400, 200)):
        orders = [random.permutation(200) for _ in range(10)]
        halves = [documents[half].mean() for order in orders for half in np.split(order, 2)]
        found = Scores(
            dict.fromkeys(range(5), documents.mean()),
            {divmod(number, 4): score for number, score in enumerate(halves)},
        )
        low, _, high = intervals.level(found).interval()
        covered += low < 0 < high
        widths.append(high - low)
    assert 0.92 < covered / 400 < 0.985
    assert np.mean(widths) == approx(2 * stats.t.ppf(0.975, 10) / math.sqrt(200), rel=0.06)


@pytest.mark.parametrize(
    ("mean", "error", "expected"),
    [
        (1.1, 0.1, Outcome.HOLDS),
        (0.9, 0.1, Outcome.HOLDS),  # Its interval reaches the paper's effect.
        (0.5, 0.1, Outcome.SMALLER),
        (0.01, 0.1, Outcome.SMALLER),
        (0.0, 0.1, Outcome.NO_LEAD),
        (-0.1, 0.1, Outcome.NO_LEAD),
        (0.5, 0.5, Outcome.OPEN),
        (-0.5, 0.1, Outcome.FAILS),
    ],
)
def test_an_effect_is_judged_by_its_size(mean, error, expected):
    assert Effect("", Estimate(mean, error, 9, 10), paper=1).outcome() is expected


def test_relative_leads_do_not_depend_on_the_unit():
    ours = {"a": by_seed([8.0, 4.0]), "b": by_seed([10.0, 5.0])}
    (lead,) = claims.leads("x", "a", ours, {"a": 50, "b": 100}, scale=claims.LOWER_BY)
    assert (lead.ours_text()[:5], lead.paper_text()) == ("20.0%", "50.0%")


@pytest.mark.parametrize("size", [0.3, 0.8])
def test_the_stated_number_of_runs_decides_four_times_in_five(size):
    needed = Estimate(size, 1 / math.sqrt(3), 2, 3).repeats_to_exclude(0)
    critical = stats.t.ppf(0.975, needed - 1)
    assert stats.nct.sf(critical, needed - 1, size * math.sqrt(needed)) == approx(0.8, abs=0.035)
