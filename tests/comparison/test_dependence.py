"""Rows that are not independent, with no option set."""

import numpy as np
import pandas as pd
import pytest

import mrd
from mrd.benchmarks.two_sample import generated
from mrd.comparison.dependence import plan
from mrd.comparison.procedure import Procedure
from mrd.comparison.samples import of_arrays

CLASSES = np.random.default_rng(1).normal(size=(6, 4))


def in_turn(random):
    return generated.grouped(random, 100, 0)


def with_seasons(random):
    return 4 * np.sin(np.arange(400) / 30)[:, None] + generated.series(random, 400, 0, 2, 0.8)


def near_copies(random):
    rows = random.normal(size=(30, 8)).repeat(3, 0)
    return random.permutation(random.normal(rows, 0.05))


DEPENDENT = {
    "copies": (lambda random: generated.copied(random, 80, 0), "Copies"),
    "resampled": (lambda random: random.choice(random.normal(size=(80, 3)), 80), "Copies"),
    "ratings twice": (lambda random: np.tile(random.integers(4, size=(150, 2)), (2, 1)), "Copies"),
    "subjects in turn": (in_turn, "time series"),
    "series": (lambda random: generated.series(random, 150, 0, 2, 0.8), "time series"),
    "seasons": (with_seasons, "in step"),
    "near copies": (near_copies, "Near copies"),
}


def sorted_by_a_column(random):
    rows = generated.correlation(random, 150, 0.7, 3, 3)
    return rows[rows[:, 0].argsort()]


INDEPENDENT = {
    "plain": lambda random: random.normal(size=(80, 3)),
    "coins": lambda random: generated.ties(random, 80, 0),
    "counts": lambda random: random.poisson(random.choice([3, 12]), 200),
    "sorted": sorted_by_a_column,
    "by class": lambda random: random.normal(CLASSES.repeat(40, 0)),
    "along one curve": lambda random: random.normal(np.sin(np.arange(200) / 9), 0.3),
    "two parts": lambda random: random.normal(3 * (np.arange(120) < 20)[:, None], 1, (120, 3)),
    "many zeros": lambda random: random.normal(size=(90, 3)) * (random.random((90, 1)) < 0.7),
}


def notes(make, seed):
    random = np.random.default_rng(seed)
    return " ".join(plan.detected(of_arrays(make(random), make(random)), True).notes)


@pytest.mark.parametrize("name", DEPENDENT)
def test_dependence_is_found_and_named(name):
    make, words = DEPENDENT[name]
    assert sum(words in notes(make, seed) for seed in range(10)) >= 9


@pytest.mark.parametrize("name", INDEPENDENT)
def test_independent_rows_are_left_alone_in_any_order(name):
    assert sum(bool(notes(INDEPENDENT[name], seed)) for seed in range(10)) <= 1


@pytest.mark.slow
@pytest.mark.parametrize("name", DEPENDENT)
def test_false_alarms_stay_rare_and_a_shift_is_found(name):
    def alarms(shift, trials):
        make, random = DEPENDENT[name][0], np.random.default_rng(0)
        samples = (of_arrays(make(random), make(random) + shift) for _ in range(trials))
        tests = (Procedure(k, 99).test(one, None) for k, one in enumerate(samples))
        return np.mean([min(test.p_values.values()) <= 0.05 for test in tests])

    assert alarms(0, 150) <= 0.1 and alarms(4, 10) >= 0.9


def test_copies_give_the_clean_result_and_keep_their_scores():
    x, y = np.random.default_rng(0).normal(size=(2, 40, 3))
    clean, twice = mrd.compare(x, y), mrd.compare(np.vstack([x, x]), y.repeat(3, 0))
    assert (twice.statistics, twice.effect_interval) == (clean.statistics, clean.effect_interval)
    assert "set aside: 40 in A and 80 in B" in str(twice) and len(twice.y_scores) == 120
    assert mrd.compare(np.vstack([x, x]), y.repeat(3, 0), independent=True).p_value < 0.01


def test_a_default_row_is_a_difference_among_copies_too():
    x, y = np.random.default_rng(0).normal(size=(2, 60, 3))
    y[::2] = 0
    assert mrd.compare(x.repeat(2, 0), y.repeat(2, 0), permutations=99).differs


def visits(random, name, labels):
    rows = pd.DataFrame(generated.grouped(random, 80, 0)).assign(**{name: np.repeat(labels, 4)})
    return rows.sample(frac=1, random_state=random)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("patient", [f"P{k}" for k in range(40)]),
        ("who", [f"P{k}" for k in range(40)]),
        ("subjectId", 1000 + np.arange(40)),
        ("Customer No.", [*range(20), *range(10, 30)]),
    ],
)
def test_a_column_of_subjects_is_as_good_as_named_groups(name, labels):
    random = np.random.default_rng(0)
    x, y = visits(random, name, labels[:20]), visits(random, name, labels[20:])
    found, told = (
        mrd.compare(x, y, permutations=99),
        mrd.compare(x, y, permutations=99, groups=name),
    )
    assert found.column_kinds[name][0] == "identifier" and not found.differs
    assert f"Rows with the same {name} were kept together" in str(found)
    assert found.effect == pytest.approx(told.effect)


def test_a_series_is_put_in_order_by_its_dates():
    random, days = np.random.default_rng(0), pd.date_range("2026-01-01", periods=300)
    rows = pd.DataFrame(generated.series(random, 300, 0, 2, 0.8)).assign(
        day=days.strftime("%d/%m/%Y")
    )
    x, y = (one.sample(frac=1, random_state=0) for one in (rows[:150], rows[150:]))
    found, in_order = (
        mrd.compare(*pair, permutations=99) for pair in [(x, y), (rows[:150], rows[150:])]
    )
    assert "neighbours by day" in str(found) and found.effect == pytest.approx(in_order.effect)


@pytest.mark.parametrize("modes", [1, 3])
def test_a_few_tight_modes_are_no_copies(modes):
    random = np.random.default_rng(0)
    x, y = (
        random.normal(random.choice(random.normal(size=(modes, 4)), 20 * modes), 0.01) for _ in "xy"
    )
    assert mrd.compare(x, y, permutations=99).p_value == 0.01


def test_ties_that_come_of_a_real_difference_are_no_copies():
    random = np.random.default_rng(0)
    rounded = random.normal(size=500).round(1), random.normal(size=500)
    moved = random.poisson(20, (800, 3)), random.poisson(26, (800, 3))
    assert not any(plan.detected(of_arrays(*pair), True).notes for pair in (rounded, moved))


def beside_a_walk(seed, shift):
    random = np.random.default_rng(seed)
    return [
        np.c_[random.normal(size=300).cumsum(), random.normal(one, 1, 300)] for one in (0, shift)
    ]


def test_a_wandering_column_does_not_blind_the_test_to_another():
    for seed in range(5):
        result = mrd.compare(*beside_a_walk(seed, 0.7), permutations=199)
        # Two tests share the level, so the least p-value is twice 1 / 200.
        assert result.verdict == "differ" and result.p_value == 0.01


def test_too_few_stretches_cannot_tell():
    x, y = (side[:, 0] for side in beside_a_walk(0, 0))
    result = mrd.compare(x, y, permutations=199)
    assert (result.verdict, result.differs) == ("cannot tell", False)
    assert "too few groups" in result.obstacle and "`independent`" in result.obstacle
    assert result.obstacle in str(result) and "No difference" not in str(result)


def test_a_value_that_takes_over_is_a_change_even_among_subjects():
    random = np.random.default_rng(0)
    x, y = (
        pd.DataFrame({"user": random.integers(12, size=200), "v": v})
        for v in random.random((2, 200))
    )
    assert mrd.compare(x, y, permutations=99).column_names == ("v",)
    with pytest.raises(ValueError, match="differ only in 'user'"):
        mrd.compare(
            x,
            y.assign(user=y.user.mask(y.v < 0.6, 3).sample(frac=1, random_state=0).to_numpy()),
            permutations=99,
        )


def test_a_category_whose_shares_drift_is_no_subject():
    random = np.random.default_rng(0)
    x, y = (
        pd.DataFrame({"device": [f"model {k}" for k in kinds], "v": random.normal(kinds)})
        for kinds in random.integers([[12], [12]], size=(2, 300)).clip([[0], [6]])
    )
    assert "device" in mrd.compare(x, y, permutations=99).column_names


def test_three_patients_a_side_cannot_tell():
    random = np.random.default_rng(0)
    x, y = (
        pd.DataFrame({"patient": np.repeat([*names], 20), "v": random.normal(np.repeat(means, 20))})
        for names, means in [("abc", [0, 3, 5]), ("def", [2, 6, 9])]
    )
    assert mrd.compare(x, y, permutations=99).verdict == "cannot tell"
