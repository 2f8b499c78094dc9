import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from omegaconf import OmegaConf
from scipy.spatial.distance import cdist, pdist
from scipy.stats import ks_2samp, permutation_test

import mrd
from mrd.benchmarks.two_sample import cases, generated, task
from mrd.benchmarks.two_sample.task import Trial


def trial(name, seed=0, permutations=199):
    case = cases.GENERATED[name]
    return Trial(case, *case.draw(np.random.default_rng(seed)), permutations, seed)


def test_the_experiment_has_every_case():
    experiment = OmegaConf.load(Path(__file__).parents[2] / "conf/experiment/power.yaml")
    names = experiment.hydra.sweeper.params["dataset.case"].replace(" ", "").split(",")
    assert sorted(names) == sorted([*cases.GENERATED, *cases.MNIST, *cases.OFFICE])


@pytest.mark.parametrize("name", ["column", "null_ties", "null_unequal"])
def test_kolmogorov_smirnov_is_scipys_on_every_column(name):
    for one in (trial(name, seed) for seed in range(5)):
        varies = np.ptp(np.concatenate([one.x, one.y]), axis=0) > 0
        least = ks_2samp(one.x[:, varies], one.y[:, varies]).pvalue.min()
        assert task.kolmogorov_smirnov(one) == pytest.approx(min(1, least * varies.sum()))


@pytest.mark.parametrize("name", ["median_mmd", "energy"])
def test_a_peer_has_the_p_value_of_all_permutations(name):
    one = trial("null_tiny", permutations=20_000)
    points = np.concatenate(one.for_peers())
    distance = {
        "median_mmd": mrd.MMD(mrd.Gaussian(np.median(pdist(points))), unbiased=True, squared=True),
        "energy": lambda x, y: 2 * cdist(x, y).mean() - pdist(x).mean() - pdist(y).mean(),
    }[name]
    exact = permutation_test(
        (range(5), range(5, 11)),
        lambda a, b: float(distance(points[a.astype(int)], points[b.astype(int)])),
        alternative="greater",
    )
    assert task.TESTS[name](one) == pytest.approx(exact.pvalue, abs=0.01)


def test_the_perturbed_cube_has_the_papers_density():
    def bump(u):
        return np.exp(-1 / np.maximum(1 - u**2, 1e-9))

    points = generated.perturbed(np.random.default_rng(0), 100_000, 0.4, 1)[:, 0]
    heights, edges = np.histogram(points, 40, (0, 1), density=True)
    t = 2 * (edges[:20] + 1 / 80) - 1
    expected = np.tile(0.4 * np.e * abs(bump(4 * t + 3) - bump(4 * t + 1)), 2)
    assert abs(heights - 1) == pytest.approx(expected, abs=0.08)


@pytest.mark.parametrize("name", task.TESTS)
def test_each_test_tells_a_large_shift_from_none(name):
    alike = trial("null_groups")
    assert task.TESTS[name](alike._replace(y=alike.y + 3)) < 0.05
    assert task.TESTS[name](alike) > 0.05


def test_dropped_digits_are_in_the_first_sample_only(tmp_path):
    (folder := tmp_path / "images/mnist").mkdir(parents=True)
    digits = np.arange(1000, dtype=np.uint8) % 10
    images = struct.pack(">4I", 0x803, 1000, 1, 1) + digits.tobytes()
    (folder / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
    labels = struct.pack(">2I", 0x801, 1000) + digits.tobytes()
    (folder / "train-labels-idx1-ubyte").write_bytes(labels)
    x, y = cases.cases(tmp_path, tmp_path, "mnist_49").draw(np.random.default_rng(0))
    assert len(x) == len(y) == 100
    assert {*(255 * x[:, 0]).round()} - {*(255 * y[:, 0]).round()} == {4, 9}


def test_a_mixture_shares_no_image_with_the_first_sample():
    own, other = np.arange(100.0)[:, None], -np.arange(1.0, 100)[:, None]
    drawn = [cases._mixed(own, other, 50, 0.2, np.random.default_rng(seed)) for seed in range(40)]
    assert all(len({*x.flat, *y.flat}) == 100 and x.min() >= 0 for x, y in drawn)
    assert np.mean([y < 0 for _, y in drawn]) == pytest.approx(0.2, abs=0.03)


def test_a_run_counts_rejections(mrd_command):
    options = "task.trials=12", "task.tests=[median_mmd]", "task.permutations=39"
    (record,) = mrd_command("task=two_sample", "dataset.case=correlation", *options)
    found = record["metrics"]
    assert [*found] == ["compare", "median_mmd", "median_mmd_disagrees"]
    gap = found["compare"] - found["median_mmd"]
    assert 0.2 < gap <= found["median_mmd_disagrees"] + 1e-9
    assert record["provenance"]["materials"] == [
        "2 of 5 normal columns gain a correlation of 0.8; 50 and 50 rows"
    ]
