import re

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import binom
from sklearn.metrics import roc_auc_score

import mrd
from mrd._core import memory
from mrd.benchmarks.two_sample import generated
from mrd.comparison import changes, splits, statistics
from mrd.comparison.procedure import Procedure
from mrd.comparison.samples import of_arrays


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=(2, *shape))


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (splits, statistics):
        monkeypatch.setattr(module, "BLOCK_ROWS", 20)
    monkeypatch.setattr(statistics, "FREQUENCIES", 16)


def alarms(draw, **options):
    """Out of 100 trials at level 0.25."""
    trials = ((draw(np.random.default_rng(seed)), seed) for seed in range(100))
    found = (mrd.compare(*pair, seed=seed, permutations=19, **options) for pair, seed in trials)
    return sum(one.p_value <= 0.25 for one in found)


FEWEST, MOST = binom.interval(0.999, 100, 0.25)


@pytest.mark.parametrize("sizes", [(1, 12), (3, 3), (25, 4)])
def test_the_level_holds_at_any_size(sizes):
    assert 5 < alarms(lambda random: [random.standard_t(2, (n, 2)) for n in sizes]) <= MOST


def test_the_level_holds_over_blocks(small_blocks):
    assert FEWEST <= alarms(lambda random: [random.random((n, 2)) for n in (8, 40)]) <= MOST


def test_named_groups_keep_the_level():
    def draw(random):
        return [generated.grouped(random, 20, 0) for _ in "xy"]

    labels = np.arange(40) // generated.ROWS_A_GROUP
    assert FEWEST <= alarms(draw, groups=(labels[:20], labels[20:])) <= MOST
    assert alarms(draw, independent=True) > MOST


def test_pairs_show_a_change_that_is_small_beside_the_spread_between_them():
    before, noise = normal(30, 2)
    after, people = before + 0.2 + 0.1 * noise, [f"person {k}" for k in range(30)]
    assert mrd.compare(before, after, groups=(people, people)).p_value < 0.01
    assert mrd.compare(before, after).p_value > 0.2


@pytest.mark.parametrize(
    ("make", "change", "options", "seen_by"),
    [
        (generated.shift, 0.5, {"dim": 10, "columns": 10}, "wide MMD"),
        (generated.shift, 0.7, {"dim": 300, "columns": 1}, "single-column MMD"),
        (generated.scale, 0.4, {"dim": 10, "columns": 10}, "medium MMD"),
        (generated.correlation, 0.8, {"dim": 8, "columns": 2}, "coarse MRD"),
        (generated.ring, 0.1, {}, "close MRD"),
    ],
)
def test_each_statistic_sees_its_kind_of_change(make, change, options, seen_by):
    random = np.random.default_rng(0)
    x, y = make(random, 120, 0, **options), make(random, 100, change, **options)
    result = mrd.compare(x, y)
    assert result.differs and result.statistics[seen_by] <= 0.01 and seen_by in str(result)
    assert result.p_value == min(result.statistics.values())
    assert (mrd.compare(x, y, distances=["mmd"]).p_value <= 0.01) == ("MMD" in seen_by)


def test_p_is_never_zero_and_follows_the_seed():
    x, y = normal(40, 2)
    assert mrd.compare(x, y + 50, permutations=99).p_value == 0.01
    state = np.random.get_state()[1].copy()
    found = [mrd.compare(x, y, seed=seed).statistics for seed in (3, 3, 4)]
    assert found[0] == found[1] != found[2] and (state == np.random.get_state()[1]).all()


def test_units_constants_and_a_wild_value_change_nothing():
    x, y = normal(40, 3)
    y[:, 0] += 0.5
    plain = mrd.compare(x, y)
    rescaled = (np.c_[one * [1e-300, 3e307, -1] + [0, 0, 1e3], np.full(40, 7)] for one in (x, y))
    found = mrd.compare(*rescaled)
    assert found.statistics == plain.statistics and found.column_scores[3] == 0
    assert found.x_scores == pytest.approx(plain.x_scores)
    y[:, 0] += 1
    x[5, 0] = 1e300
    found = mrd.compare(x, y)
    assert found.p_value == 0.001 and found.x_scores.argmax() == 5


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.ones((30, 2)), np.ones((9, 2))),
        ([[0.0]], [[1.0]]),
        (np.zeros(30), np.eye(30)[0]),  # some row had to be the odd one
        (*[normal(20, 3)[0]] * 2,),
    ],
)
def test_nothing_is_found_where_there_is_nothing(x, y):
    result = mrd.compare(x, y)
    assert result.p_value > 0.9 and result.verdict == (
        "no difference" if len(x) > 1 else "cannot tell"
    )
    assert np.isfinite([*result.x_scores, *result.y_scores, *result.column_scores]).all()


def test_clusters_that_are_tight_beside_their_distance():
    x, y = 1e-9 * normal(100, 3) + (np.arange(100) < 25)[:, None]
    assert mrd.compare(x, y).p_value > 0.05


def test_the_rows_of_a_new_mode_come_first():
    areas = []
    for seed in range(10):
        x, y = normal(300, 20, seed=seed)
        y[:15, seed] += 5
        areas.append(roc_auc_score(np.arange(300) < 15, mrd.compare(x, y, permutations=1).y_scores))
    assert np.mean(areas) >= 0.95


def test_columns_that_gain_a_correlation_come_first():
    for seed in range(10):
        x, y = normal(300, 20, seed=seed)
        y[:, 17] = 0.8 * y[:, seed] + 0.6 * y[:, 17]
        scores, partners = changes.of_coordinates(x, y, np.random.default_rng(0))
        assert {*scores.argsort()[-2:]} == {seed, 17} and partners[17] == seed
        assert np.sort(scores)[-3] < 1 < scores[17]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (lambda y: y[:, 0] + 3, {0}),  # and not column 1, with which it stays correlated
        (lambda y: y[:, 0] * 2, {0}),
        (lambda y: 0 * y[:, 0], {0}),
        (lambda y: np.sort(y[:, 0])[abs(y[:, 4]).argsort().argsort()], {0, 1, 4}),  # a V in 4
    ],
)
def test_only_the_columns_that_changed_stand_out(changed, expected):
    x, y = normal(300, 6) @ (np.eye(6) + np.diag([1, 0, 0, 0, 0], 1))
    y[:, 0] = changed(y)
    assert {*np.flatnonzero(mrd.compare(x, y, permutations=1).column_scores > 1)} == expected


def test_data_frames_are_matched_and_printed_by_name():
    x, y = (pd.DataFrame(one, columns=["age", "dose", "mass"]) for one in normal(150, 3))
    y["mass"] = 0.8 * y["age"] + 0.6 * y["mass"]
    x["age"], y["age"], x["smokes"], y["smokes"] = x.age + 50, y.age + 50, x.dose > 9, y.dose > 9
    lines = str(mrd.compare(x, y[["smokes", "mass", "dose", "age"]])).splitlines()
    assert re.fullmatch(
        r"The samples differ, and the effect is 0\.0\d\d \(95% interval 0\.0\d\d to 0\.0\d\d\): "
        r"p = 0\.001 at level 0\.05, the least possible with 999 permutations of "
        r"150 and 150 rows\.",
        lines[0],
    )
    assert "Columns that changed most: age in relation to mass." in lines
    assert mrd.compare(x.dose, y.dose).p_value == mrd.compare([*x.dose], y[["dose"]]).p_value
    with pytest.raises(ValueError, match="y, row 0: 'dose' holds 'high' among numbers"):
        mrd.compare(x, y.assign(dose="high"))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_tensors_are_read_and_left_alone(dtype):
    x, y = (torch.tensor(one, dtype=dtype, requires_grad=True) for one in normal(20, 2))
    expected = mrd.compare(*(one.detach().double().numpy() for one in (x, y)))
    assert mrd.compare(x, y).statistics == expected.statistics
    assert torch.equal(x, torch.tensor(normal(20, 2)[0], dtype=dtype))


def test_distances_of_ones_own():
    def skew(x, y):
        return abs((x**3).mean() - (y**3).mean())

    x, y = normal(30, 2)
    own = [mrd.Energy(), mrd.Energy(unbiased=True), skew]
    result = mrd.compare(x, y + 2, distances=["mrd", *own], permutations=49)
    assert [*result.statistics][2:] == ["Energy", "Energy (2)", "skew"]
    assert result.statistics["Energy"] <= 0.04
    assert mrd.compare(x, y + 2, distances=lambda x, y: 1, permutations=9).p_value == 1


def test_limits_are_stated(small_blocks):
    x, y = normal(100, 2)
    result = mrd.compare(x[:15], y + 1.5)
    assert result.differs and len(result.y_scores) == 100
    assert result.notes == (
        "The test used 15 and 45 rows, drawn at random.",
        "Distances were taken in 3 random blocks of 20 rows.",
    )
    assert "So few rows" in str(mrd.compare(x[:3], y[:3] + 99))
    assert "So few permutations" in str(mrd.compare(x[:9], y[:9] + 99, permutations=18))
    assert not mrd.compare(x[:9], y[:9] + 99, permutations=19).notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": [[np.nan, 0]]}, "x contains NaN"),
        ({"y": np.zeros((0, 2))}, "y is empty"),
        ({"y": []}, "y is empty"),
        ({"y": np.zeros((4, 3))}, "same dimension"),
        ({"x": np.zeros((2, 2, 2))}, r"x must have shape \(rows, columns\)"),
        ({"x": ["a", "b"]}, "x must be a tensor or a rectangular array"),
        ({"permutations": 0}, "permutations must be at least 1"),
        ({"permutations": 10**7}, "GB of memory"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"level": 5}, "level must be below 1"),
        ({"standardise": "no"}, "standardise must be true or false"),
        ({"distances": []}, "distances is empty"),
        ({"distances": "energy"}, "one of mmd, mrd"),
        ({"distances": mrd.MRD}, r"such as mrd.MRD\(\)"),
        ({"distances": lambda x, y: np.nan}, "gave NaN"),
        ({"ignore": ["id"]}, "ignore goes with data frames"),
        ({"groups": range(6)}, "groups must be a pair"),
        ({"groups": ([1, 2, 3], [1, 2])}, "3 labels for x and 3 for y"),
        ({"groups": ([1, 2, 3], [1, 2, np.nan])}, "missing label"),
        ({"groups": ([1, 2, 3], pd.array([1, 2, None]))}, "missing label"),
    ],
)
def test_bad_input_is_named(options, message, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 10**9)
    with pytest.raises((ValueError, TypeError), match=message):
        mrd.compare(**dict(zip("xy", normal(3, 2), strict=True)) | options)


def test_a_p_value_at_the_level_is_a_difference():
    x, y = normal(20, 2)
    result = mrd.compare(x, y + 9, permutations=19)
    assert result.p_value == result.level and result.differs


def test_thin_lines_differ_from_an_even_spread():
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 100, (2, 150, 2))
    y[:, 1] = random.normal(y[:, 1] // 20 * 20 + 10, 1)
    result = mrd.compare(x, y, permutations=199)
    assert result.p_value <= 0.01 and min(result.statistics, key=result.statistics.get).startswith(
        "fine"
    )


def test_the_seed_and_the_rows_order_choose_no_blocks():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 1300, 3))
    observed = []
    for seed, order in enumerate([np.arange(1300), random.permutation(1300)]):
        tested = Procedure(seed, 1, "mrd").test(of_arrays(x[order], y), None)
        observed.append(tested.plan.samples.values[tested.splits.rows])
    np.testing.assert_array_equal(*observed)


def test_noise_on_a_large_surface_is_seen_by_neighbours():
    random = np.random.default_rng(0)
    x, y = (np.c_[v, np.sin(3 * v).prod(1) / 2] for v in random.uniform(-1, 1, (2, 2000, 2)))
    result = mrd.compare(x, random.normal(y, 0.04), permutations=99)
    assert result.statistics["nearest neighbours"] == 0.01


def test_what_rounding_leaves_of_zero_is_no_difference():
    random = np.random.default_rng(0)
    a, b = random.normal(100, 20, (2, 200)).round(2)
    assert not mrd.compare(np.zeros(200), a + b - a - b, permutations=99).differs
    assert mrd.compare(np.zeros(200), 1e-16 * a, permutations=99).differs
