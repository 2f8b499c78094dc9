import math

import numpy as np
import pytest
import torch
from helpers import cloud, pair, value_and_gradients
from pytest import approx
from scipy.linalg import subspace_angles

import mrd
from mrd.distances.subspace import svd


def at_angles(angles):
    """Two sets, neither orthonormal, whose row spaces meet at the given angles."""
    k, angles = len(angles), torch.tensor(angles, dtype=torch.float64)[:, None]
    frame = torch.linalg.qr(cloud(2 * k + 1, 2 * k + 1)).Q
    tilted = angles.cos() * frame[:k] + angles.sin() * frame[k : 2 * k]
    return cloud(k, k, seed=1) @ frame[:k], cloud(k, k, seed=2) @ tilted


@pytest.mark.parametrize(("n", "m", "dim"), [(4, 4, 10), (2, 5, 9), (6, 3, 20)])
def test_angles_match_scipy(n, m, dim):
    x, y = pair(n, m, dim)
    expected = subspace_angles(x.T, y.T)[::-1]
    assert mrd.principal_angles(x, y).numpy() == approx(expected, rel=1e-10)
    assert float(mrd.RSD()(x, y)) == approx(np.sin(expected).sum())
    assert float(mrd.Geodesic()(x, y)) == approx(np.linalg.norm(expected))


def test_small_and_nearly_right_angles():
    small = [1e-10, 1e-8, 1e-5]
    x, y = at_angles(small)
    assert mrd.principal_angles(x, y).numpy() == approx(
        subspace_angles(x.T, y.T)[::-1], rel=1e-4, abs=0
    )
    mixed = [*small, 0.7, math.pi / 2 - 1e-9]
    assert mrd.principal_angles(*at_angles(mixed)).numpy() == approx(mixed, rel=0, abs=1e-14)


def test_the_penalty_follows_the_paper():
    x, y = pair(5, 5, 12)
    x_basis, y_basis = (np.linalg.svd(points.T.numpy(), full_matrices=False).U for points in (x, y))
    x_weights, cosines, y_weights = np.linalg.svd(x_basis.T @ y_basis)
    expected = np.sqrt(1 - cosines**2).sum() + 0.3 * np.linalg.norm(
        abs(x_weights) - abs(y_weights.T)
    )
    assert float(mrd.RSD(mismatch_penalty=0.3)(x, y)) == approx(expected)


@pytest.mark.parametrize("distance", [mrd.RSD(), mrd.RSD(0.1), mrd.Geodesic()], ids=str)
def test_where_plain_autograd_gives_nan(distance):
    x, y = pair(4, 4, 10)
    for a, b in ((x, x), (x, cloud(4, 4) @ x), pair(9, 8, 3)):
        assert all((result == 0).all() for result in value_and_gradients(distance, a, b))

    # Shared rows stay shared under this change, so the distance is smooth along it.
    def with_shared_rows(x, own):
        return distance(x, torch.cat([x[:2], own]))

    assert torch.autograd.gradcheck(with_shared_rows, (x.requires_grad_(), y[:2].requires_grad_()))


def test_gradients_at_repeated_singular_values():
    x, y = (torch.linalg.qr(points.T).Q.T.requires_grad_() for points in pair(3, 3, 8))
    for distance in (mrd.RSD(), mrd.Geodesic()):
        assert torch.autograd.gradcheck(distance, (x, y))


@pytest.mark.parametrize("shape", [(2, 3, 5), (2, 5, 3)])
def test_the_decompositions_gradient(shape):
    assert torch.autograd.gradcheck(
        lambda matrix: [part.abs() for part in svd(matrix)], cloud(*shape).requires_grad_()
    )


def test_rank_is_the_same_in_either_precision():
    x, y = cloud(6, 2) @ cloud(2, 9, seed=1), cloud(4, 9, seed=2)
    assert mrd.principal_angles(x.float(), y.float()).numpy() == approx(
        subspace_angles(x.T, y.T)[::-1], rel=1e-5
    )
    with pytest.raises(ValueError, match="differ in rank"):
        mrd.principal_angles(torch.stack([x, cloud(6, 9)]), y)
