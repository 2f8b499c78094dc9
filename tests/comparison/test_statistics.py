"""The test's parts, against their definitions."""

from collections import Counter

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from scipy.stats import chi2_contingency, chisquare

import mrd
from mrd.comparison import changes, pooling, splits, statistics
from mrd.comparison.statistics import Statistic


@pytest.fixture
def random():
    return np.random.default_rng(0)


def draw(sizes, groups, permutations, random):
    numbers = np.arange(sum(sizes)) if groups is None else splits.numbered(groups, sizes)
    return splits.draw(sizes, numbers, permutations, random)


def computed(points, drawn, random):
    found = statistics.of_families(["mmd", "mrd"], points, 1.5, drawn)
    return {one.name: one.values for one in found}


def objective(gram, target, sources, penalty):
    """The least ‖φ − Φs‖² + λ‖s‖²."""
    cross, own = gram[sources, target], gram[np.ix_(sources, sources)]
    return gram[target, target] - cross @ np.linalg.solve(own + penalty * np.eye(len(own)), cross)


def test_every_split_has_the_librarys_unbiased_mmd(random):
    points, drawn = random.normal(size=(19, 3)), draw((7, 12), None, 5, random)
    values, shuffled = computed(points, drawn, random), points[drawn.rows]
    mmd = mrd.MMD(mrd.Gaussian(0.5 * 1.5), unbiased=True, squared=True)
    expected = [float(mmd(shuffled[side], shuffled[~side])) for side in drawn.in_x(slice(None))]
    assert values["medium MMD"] == pytest.approx(expected)
    assert expected[0] == pytest.approx(float(mmd(points[:7], points[7:])))
    gaps = (points[:7].mean(0) - points[7:].mean(0)) / points.std(0)
    assert values["single-column MMD"][0] == pytest.approx(max(gaps**2) * 7 * 12 / 19)


def test_a_cost_is_the_gap_between_two_ridge_regressions(random):
    points = random.normal(size=(6, 2))
    gram = mrd.Gaussian(1.0)(points, points).numpy()
    costs = statistics.withholding_costs(gram, 0.01)
    for i, j in np.ndindex(6, 6):
        with_j, without = (np.setdiff1d(range(6), left_out) for left_out in ([i], [i, j]))
        gap = objective(gram, i, without, 0.01) - objective(gram, i, with_j, 0.01)
        assert costs[i, j] == pytest.approx(gap, abs=1e-10)


def test_the_costs_order_splits_much_as_the_simplified_mrd_does(random):
    points, drawn = random.normal(size=(60, 5)), draw((30, 30), None, 200, random)
    exact = statistics.of_distance(
        mrd.SimplifiedMRD(mrd.Gaussian(6.0), 0.1, reduction="sum"), "", points, drawn
    )
    assert np.corrcoef(computed(points, drawn, random)["coarse MRD"], exact.values)[0, 1] > 0.8


def test_pairs_within_a_group_do_not_count(random):
    """Then a row and its copy in the same group are as good as the row alone."""
    points, labels = random.normal(size=(9, 2)), (range(4), range(4, 9))
    doubled = tuple(np.repeat(one, 2) for one in labels)
    alone = computed(points, draw((4, 5), labels, 1, random), random)
    twice = computed(points.repeat(2, 0), draw((8, 10), doubled, 1, random), random)
    assert twice["wide MMD"][0] == pytest.approx(alone["wide MMD"][0])


def test_shared_features_estimate_the_mmd_of_all_pairs(random, monkeypatch):
    monkeypatch.setattr(statistics, "BLOCK_ROWS", 16)
    monkeypatch.setattr(statistics, "FREQUENCIES", 4000)
    points = random.normal(size=(50, 2)) + (np.arange(50) < 20)[:, None]
    values = computed(points, draw((20, 30), None, 1, random), random)
    exact = float(mrd.MMD(mrd.Gaussian(1.5), squared=True)(points[:20], points[20:]))
    assert values["MMD on shared features"][0] / 4000 / 12 == pytest.approx(exact, rel=0.05)


def test_the_scores_of_rows_add_up_to_the_simplified_mrd(random):
    x, y = random.normal(size=(8, 3)), random.normal(size=(11, 3))
    one_way = mrd.SimplifiedMRD(mrd.Gaussian(1.3), 0.1, weights=(1, 0), reduction="sum")
    assert changes.of_rows(x, y, 1.3, random).sum() == pytest.approx(float(one_way(x, y)) ** 2)


@pytest.mark.parametrize("kinds", [2, 7, 10**6])
def test_no_level_is_exceeded_whichever_split_is_the_observed_one(random, kinds):
    """Where the samples are alike, each is so with the same chance."""
    values = random.integers(kinds, size=(3, 40)) ** np.array([[1.0], [1], [3]])

    def p_value(first):
        rolled = np.roll(values, -first, axis=1)
        return min(statistics.adjusted_p_values([*map(Statistic, "abc", (4, 1, 2), rolled)]))

    found = np.sort([*map(p_value, range(40))])
    assert (found >= np.arange(1, 41) / 40).all()
    assert kinds < 10**6 or found == pytest.approx(np.arange(1, 41) / 40)


def test_one_statistic_gives_the_plain_p_value_and_rounding_breaks_no_tie():
    values = np.array([0.1 + 0.2, 0.3, 0.4, 0.0, 0.1])
    assert statistics.adjusted_p_values([Statistic("", 1, values)]) == [3 / 5]


def test_groups_move_whole_and_pairs_are_exchanged_all_equally_often(random):
    labels = np.array([*"aabp", *"cccpp"])
    drawn = draw((4, 5), (labels[:4], labels[4:]), 3000, random)
    seen = Counter("".join(sorted(labels[drawn.rows][side])) for side in drawn.in_x(slice(None)))
    assert {*seen} == {one + end for one in ("aab", "aaccc", "bccc") for end in ("p", "pp")}
    assert chisquare([*seen.values()]).pvalue > 0.01 and drawn.possible == 6


def test_scales_and_bandwidth_are_those_of_the_pool(random):
    points = random.normal(size=(900, 3)) * [1e-6, 1, 1e6] + 5
    scaled = pooling.scaled(points, True)
    assert scaled.std(0) == pytest.approx(1, abs=0.06)
    assert pooling.bandwidth(scaled, np.arange(len(scaled))) == pytest.approx(
        np.median(pdist(scaled))
    )
    shared = pooling.scaled(points, False)
    assert shared.std(0) / shared.std(0)[2] == pytest.approx([1e-12, 1e-6, 1], rel=0.1)


def test_a_distance_gets_each_split_without_gradients(random):
    def gap(x, y):
        assert x.dtype == torch.float64 and not torch.is_grad_enabled()
        return x.sum() + 100 * len(y)

    points, drawn = np.eye(5)[:, :1], draw((2, 3), None, 30, random)
    values = statistics.of_distance(gap, "gap", points, drawn).values
    assert values[0] == 301 and {*values} == {300, 301}


def test_every_block_counts(random, monkeypatch):
    monkeypatch.setattr(statistics, "BLOCK_ROWS", 20)
    points, drawn = random.normal(size=(60, 2)), draw((30, 30), None, 1, random)
    mmd, gaps = mrd.MMD(mrd.Gaussian(3.0), unbiased=True, squared=True), []
    for rows_of_block in drawn.rows.reshape(3, 20):
        x, y = (points[rows_of_block[(rows_of_block < 30) == side]] for side in (True, False))
        gaps.append(float(mmd(x, y)))
    assert computed(points, drawn, random)["wide MMD"][0] == pytest.approx(np.mean(gaps))
    own = statistics.of_distance(mmd, "", points, drawn)
    assert own.values[0] == pytest.approx(sum(gaps))


def test_the_rows_that_explain_are_drawn_from_the_whole_sample(random, monkeypatch):
    monkeypatch.setattr(changes, "MOST_SOURCES", 20)
    in_order = np.repeat([[0.0], [9.0]], 50, axis=0)
    assert changes.of_rows(np.array([[0.0], [9.0]]), in_order, 1.0, random).max() < 0.01


def test_columns_are_scored_on_rows_from_the_whole_sample(random, monkeypatch):
    monkeypatch.setattr(changes, "MOST_ENTRIES", 1000)
    x, y = random.normal(size=(2, 3000, 1))
    y[1500:] += 2
    assert changes.of_coordinates(x, y, random)[0][0] > 1


def test_categories_have_scipys_chi_squared(random):
    codes, drawn = random.integers(30, size=(90, 1)), draw((40, 50), None, 9, random)
    expected = []
    for side in drawn.in_x(slice(None)):
        counts = [np.bincount(codes[drawn.rows][one, 0], minlength=30) for one in (side, ~side)]
        expected.append(chi2_contingency(np.compress(sum(counts) > 0, counts, 1)).statistic)
    standard = (expected - np.mean(expected)) / np.std(expected)
    assert statistics.of_categories(codes, drawn).values == pytest.approx(standard)


@pytest.mark.parametrize(("dim", "count"), [(1, 6), (2, 3), (10, 0)])
def test_fine_kernels_go_down_to_the_distance_between_neighbours(random, dim, count):
    points, drawn = random.random((800, dim)), draw((400, 400), None, 1, random)
    assert len(statistics.fine_kinds(points, pooling.bandwidth(points, drawn.rows), drawn)) == count


def test_noise_in_the_last_digits_goes_and_a_fine_measurement_stays(random):
    noisy = np.array([[0.3, 0.1 + 0.2, 0.1, np.float32(0.1), 2e9, 2e9 + 1, np.nan]])
    assert len(np.unique(pooling.without_noise(noisy))) == 5
    frequencies = 1e7 + random.normal(0, 0.1, (1, 50))
    assert np.array_equal(pooling.without_noise(frequencies), frequencies)


def test_what_cancelling_leaves_is_zero_and_tiny_values_of_few_bits_stay(random):
    a, b = random.uniform(50, 150, (2, 1, 200)).round(2)
    residues = (a + b) - a - b
    assert residues.any() and not pooling.without_noise(residues).any()
    gradients = torch.tensor(random.normal(0, 1e-10, (1, 200))).bfloat16().double().numpy()
    assert np.array_equal(pooling.without_noise(gradients), gradients)


def test_stray_copies_are_not_paired(random):
    """With four rows twice in each sample, a narrow kernel would put the true split first."""
    x, y = (np.vstack([one, one[:4]]) for one in random.normal(size=(2, 60, 10)))
    values = computed(np.vstack([x, y]), draw((64, 64), None, 199, random), random)["narrow MMD"]
    assert np.mean(values >= values[0]) > 0.05
