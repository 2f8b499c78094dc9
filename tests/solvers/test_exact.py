"""The exact solver's certificate, and the short stand-ins for large sets."""

import warnings

import numpy as np
import pytest
import torch
from helpers import KERNELS, PAPER_FAMILIES, cloud, each, pair, paper, value_and_gradients
from pytest import approx

import mrd
from mrd.distances import mutual
from mrd.solvers import interior_point, newton_system, procrustes
from mrd.tasks.solvers import cvxpy_mrd


def gap(solution):
    return float(1 - solution.lower_bound / solution.value)


@each("kernel", KERNELS)
@pytest.mark.parametrize(("n", "m", "dim"), [(8, 6, 2), (5, 9, 7)])
def test_cvxpys_optimum_lies_between_the_bounds(kernel, n, m, dim):
    x, y = pair(n, m, dim, seed=3)
    optimum = cvxpy_mrd(x.numpy(), y.numpy(), kernel)
    for distance in (
        paper.MRD(kernel),
        paper.MRD(kernel, tolerance=0.05),
        paper.MRD(kernel, "search"),
    ):
        solution = distance.solve(x, y)
        assert solution.lower_bound * (1 - 1e-7) <= optimum <= solution.value * (1 + 1e-7)
    assert float(paper.MRD(kernel)(x, y)) == approx(optimum, rel=1.1e-6)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-6, 1e-9])
def test_the_tolerance_is_met(tolerance):
    solution = paper.MRD(mrd.Gaussian(1.0), tolerance=tolerance).solve(*pair(14, 12, 2))
    assert solution.converged
    assert gap(solution) <= tolerance


@pytest.mark.parametrize(
    ("bandwidth", "dim", "shift"), [("mean", 2, 0), (1.0, 2, 1), (0.3, 2, 0), (1.0, 1, 0)]
)
@pytest.mark.parametrize("head_start", [True, False])
def test_ill_conditioned_problems(bandwidth, dim, shift, head_start, monkeypatch):
    if not head_start:  # as if it had stalled at once
        monkeypatch.setattr(procrustes, "FIRST_STEPS", 1)
        monkeypatch.setattr(interior_point, "SLOWEST_GAIN", 0)
    solution = paper.MRD(mrd.Gaussian(bandwidth)).solve(
        cloud(128, dim), cloud(128, dim, seed=1) + shift
    )
    assert solution.converged
    assert gap(solution) <= 1e-6
    assert torch.linalg.matrix_norm(solution.x_from_y, 2) <= 1 + 1e-10


@pytest.mark.parametrize(("n", "m", "dim"), [(70, 80, 10), (80, 70, 3)])
def test_the_head_start_alone_reaches_the_interior_point_methods_answer(n, m, dim, monkeypatch):
    (x, y), distance = pair(n, m, dim), paper.MRD(mrd.Gaussian())
    with monkeypatch.context() as patch:
        patch.setattr(interior_point, "FEWEST_ROWS_FOR_HEAD_START", 1000)
        other, (_, expected, _) = distance.solve(x, y), value_and_gradients(distance, x, y)
    monkeypatch.setattr(interior_point, "_step", lambda *_: pytest.fail("it needed help"))
    solution = distance.solve(x, y)
    assert gap(solution) <= 1e-6
    assert solution.lower_bound <= other.value and other.lower_bound <= solution.value
    assert torch.linalg.matrix_norm(solution.x_from_y, 2) <= 1 + 1e-10
    assert (value_and_gradients(distance, x, y)[1] - expected).norm() < 2e-3 * expected.norm()


def test_a_long_solve_warns_before_it_starts(monkeypatch):
    monkeypatch.setattr("mrd.solvers.mutual.from_gram", lambda *_: pytest.fail("it started"))
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(mrd.SlowSolveWarning, match="search"),
    ):
        paper.MRD(mrd.Gaussian())(*pair(1000, 1000, 10))


def test_stopping_short_is_reported_and_the_bounds_still_hold():
    x, y = pair(14, 12, 2)
    hurried = paper.MRD(mrd.Gaussian(), max_iterations=3)
    with pytest.warns(mrd.ConvergenceWarning, match="relative gap.*max_iterations"):
        solution = hurried.solve(x, y)
    assert not solution.converged
    assert solution.lower_bound < paper.MRD(mrd.Gaussian())(x, y) < solution.value
    for call in (lambda: hurried(x, y), lambda: mrd.pairwise([x, y], hurried)):
        with pytest.warns(mrd.ConvergenceWarning):
            call()


@pytest.mark.parametrize(("k", "groups"), [(6, 0), (30, 0), (30, 7), (30, 30)])
def test_the_newton_system(k, groups):
    root, rhs = cloud(2, k, k), cloud(2, k, k, seed=1)
    full, diagonal, rhs = (
        root @ root.mT / k,
        torch.logspace(-3, 1, k).double().expand(2, k)[..., None],
        rhs + rhs.mT,
    )
    change, _ = newton_system.solver(full, diagonal, groups, torch.tensor(1e-20))(rhs)
    half = full @ change * diagonal.mT
    torch.testing.assert_close(change + half + half.mT, rhs)


@each("family", PAPER_FAMILIES)
def test_a_million_points_act_through_their_second_moments(family):
    x, y = cloud(10**6, 10).float(), cloud(10**6, 10, seed=1).float() + 0.5
    roots = [torch.linalg.cholesky(points.double().T @ points.double()).T for points in (x, y)]
    assert float(family(mrd.Linear())(x, y)) == approx(
        float(family(mrd.Linear())(*roots)), rel=1e-5
    )


@each("family", PAPER_FAMILIES)
@each("kernel", {name: KERNELS[name] for name in ("gaussian", "polynomial", "multi")})
def test_the_low_rank_path_equals_the_full_one(family, kernel, monkeypatch):
    # The two items differ in rank, as one has only five distinct points.
    x = torch.stack([cloud(130, 1), cloud(3, 1)[torch.arange(130) % 3]])
    y = torch.stack([cloud(120, 1, seed=1), cloud(2, 1, seed=1)[torch.arange(120) % 2]]) + 0.5
    full = value_and_gradients(family(kernel), x, y)
    monkeypatch.setattr(mutual, "FEWEST_POINTS_FOR_LOW_RANK", 0)
    monkeypatch.setattr(mutual, "MOST_POINTS_FOR_FULL_RANK", 0)
    value, *gradients = value_and_gradients(family(kernel), x, y)
    torch.testing.assert_close(value, full[0], rtol=2e-6, atol=0)
    for low_rank, expected in zip(gradients, full[1:], strict=True):
        assert (low_rank[0] - expected[0]).norm() < 1e-3 * expected[0].norm()
        assert low_rank.isfinite().all()


@pytest.mark.parametrize("rank_tolerance", [1e-1, 1e-3, 1e-6])
def test_the_low_rank_error_bound(rank_tolerance, monkeypatch):
    x, y = pair(100, 90, 1)
    true = paper.MRD(mrd.Gaussian(0.5)).solve(x, y)
    monkeypatch.setattr(mutual, "FEWEST_POINTS_FOR_LOW_RANK", 0)
    rough = paper.MRD(mrd.Gaussian(0.5), rank_tolerance=rank_tolerance).solve(x, y)
    assert true.kernel_error == 0 < rough.kernel_error <= 2 * 190 * rank_tolerance
    assert rough.lower_bound <= true.value
    assert true.lower_bound**2 <= rough.value**2 + rough.kernel_error


def test_large_sets_of_high_rank_are_refused(monkeypatch):
    monkeypatch.setattr(mutual, "MOST_POINTS_FOR_FULL_RANK", 550)
    with pytest.raises(ValueError, match=r"600 points.*rank_tolerance"):
        paper.MRD(mrd.Gaussian())(*np.random.default_rng(0).normal(size=(2, 300, 50)))
