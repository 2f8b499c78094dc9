"""The solvers for one pair under a Gaussian kernel, against the general path and autograd."""

from functools import partial

import numpy as np
import pytest
import torch
from helpers import cloud, each, value_and_gradients
from threadpoolctl import threadpool_info, threadpool_limits

import mrd
from mrd._core import geometry
from mrd.distances import debiased, mutual
from mrd.solvers.cpu import lapack, search_pair
from mrd.solvers.cpu.gaussian import by_hand

FAMILIES = {
    "search": partial(mrd.MRD, solver="search", weights=(0.3, 0.7)),
    "search-sum": partial(mrd.MRD, solver="search", reduction="sum"),
    "simplified": partial(mrd.SimplifiedMRD, penalty=0.01, weights=(0.3, 0.7)),
    "simplified-sum": partial(mrd.SimplifiedMRD, reduction="sum"),
    "debiased": mrd.DebiasedMRD,
    "plug-in": partial(mrd.DebiasedMRD, unbiased=False, squared=False),
}
KERNELS = {
    "mean": mrd.Gaussian(),
    "fixed": mrd.Gaussian(0.9, 2),
    "narrow-median": mrd.Gaussian("median", 0.3),
    "pooled": mrd.MultiGaussian(),
    "detached": mrd.MultiGaussian("mean", detach=True),
}


@pytest.fixture
def taken(monkeypatch):
    """Whether each call was answered by hand."""
    answers = []

    def noted(*arguments, **options):
        answers.append((value := by_hand(*arguments, **options)) is not None)
        return value

    for module in (debiased, mutual):
        monkeypatch.setattr(module, "by_hand", noted)
    return answers


def in_general(family, kernel):
    """A subclass of a kernel gets no path of its own."""
    return family(type("Subclass", (type(kernel),), {})(**vars(kernel)))


def assert_close(found, expected, tolerance):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).norm() <= tolerance * theirs.norm() + 1e-12


@each("family", FAMILIES)
@each("kernel", KERNELS)
def test_it_equals_the_general_path(family, kernel, taken):
    shared = torch.cat([cloud(6, 2)[:2], cloud(4, 2, seed=1)])
    pairs = [(cloud(6, 2), shared), (cloud(2, 3), cloud(5, 3, seed=1))]
    pairs += [(cloud(130, 4), 1.5 * cloud(70, 4, seed=1)), (cloud(2, 30, 9), cloud(40, 9, seed=1))]
    for x, y in pairs:
        expected = value_and_gradients(in_general(family, kernel), x, y)
        assert_close(value_and_gradients(family(kernel), x, y), expected, 1e-6)
    assert taken[-2:] == [True, True]


@pytest.mark.parametrize("family", [mrd.MRD, mrd.TightenedMRD])
@each("kernel", KERNELS)
def test_the_other_solvers_get_the_same_kernel_matrix_and_gradient(family, kernel):
    x, y = cloud(7, 3), cloud(4, 3, seed=1) + 0.5
    expected = value_and_gradients(in_general(family, kernel), x, y)
    assert_close(value_and_gradients(family(kernel), x, y), expected, 1e-5)


@each("family", FAMILIES)
def test_points_that_are_many_bandwidths_apart_go_the_general_way(family, taken):
    x, kernel = cloud(6, 2), mrd.Gaussian(scale=1e-3)
    y = x + 1e-3 * cloud(6, 2, seed=1)
    expected = value_and_gradients(in_general(family, kernel), x, y)
    assert_close(value_and_gradients(family(kernel), x, y), expected, 1e-6)
    assert taken == [False]


@pytest.mark.parametrize("build", [mrd.SimplifiedMRD, mrd.DebiasedMRD])
@pytest.mark.parametrize(("n", "m", "dim"), [(300, 300, 16), (260, 70, 2), (33, 50, 200)])
def test_float32_is_used_at_any_size_and_errs_little(build, n, m, dim, taken):
    x, y = cloud(n, dim).float(), cloud(m, dim, seed=1).float() + 0.5
    found = value_and_gradients(build(precision="float32"), x, y)
    expected = value_and_gradients(build(), x, y)
    assert_close(found, expected, 2e-3)
    assert taken == [True, True] and not torch.equal(found[1], expected[1])


def test_a_search_that_misses_the_top_direction_is_not_believed(monkeypatch, taken):
    x, y, distance = cloud(30, 3), 2 * cloud(30, 3, seed=1), mrd.MRD(solver="search")
    expected = float(distance(x, y))
    monkeypatch.setattr(search_pair, "VECTOR_TOLERANCE", 1.0)
    assert float(distance(x, y)) == pytest.approx(expected, rel=1e-9)
    assert taken == [True, False]


def test_the_threads_of_blas_are_left_as_they_were():
    def counts():
        return {
            one["num_threads"] for one in threadpool_info() if one["internal_api"] == "openblas"
        }

    with threadpool_limits(2, "blas"):
        before = counts()
        with lapack.threads(1):
            with lapack.threads(2):
                pass
            assert counts() <= {1}
        assert counts() == before


@pytest.mark.parametrize("gap", [1.0, 1e-9, 0.0])
def test_the_table_of_distances_keeps_the_digits_of_close_pairs(gap):
    a = cloud(1, 30, 20) + 100
    b = torch.cat([a[:, :5] + gap * cloud(1, 5, 20, seed=1), cloud(1, 9, 20, seed=2) + 100], 1)
    expected = np.linalg.norm(a.numpy()[0, :, None] - b.numpy()[0], axis=2)
    assert geometry.distance_table(a, b)[0].numpy() == pytest.approx(expected, rel=1e-11, abs=0)
