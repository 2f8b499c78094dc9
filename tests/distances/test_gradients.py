import pytest
import torch
from helpers import DISTANCES, FAMILIES, cloud, each, pair, value_and_gradients
from pytest import approx
from scipy.spatial.distance import cdist

import mrd
from mrd._core import geometry

SLOW_TO_CHECK = {"exact-fixed", "exact-multi", "exact-polynomial"}


def relative_error(actual, expected):
    return float((actual - expected).norm() / expected.norm().clamp_min(1e-300))


@pytest.mark.parametrize(
    "distance",
    [
        pytest.param(d, id=name, marks=[pytest.mark.slow] * (name in SLOW_TO_CHECK))
        for name, d in DISTANCES.items()
    ],
)
@pytest.mark.parametrize(("n", "m", "dim"), [(4, 3, 2), (2, 2, 5)])
def test_gradcheck_in_batches(distance, n, m, dim):
    x, y = cloud(2, n, dim).requires_grad_(), (cloud(2, m, dim, seed=1) + 0.3).requires_grad_()
    # The exact solver's gradient is as accurate as its tolerance; the others are closed forms.
    iterative = getattr(distance, "solver", None) == "exact"
    tolerances = {} if iterative else {"atol": 1e-6, "rtol": 1e-6}
    assert torch.autograd.gradcheck(distance, (x, y), **tolerances)


@each("family", FAMILIES)
def test_gradcheck_with_weights_and_one_point(family):
    distance = family(mrd.MultiGaussian("mean", scale=0.7), weights=(0.2, 0.8), reduction="mean")
    assert torch.autograd.gradcheck(distance, [points.requires_grad_() for points in pair(4, 1, 2)])


@each("family", FAMILIES)
@pytest.mark.parametrize(
    "kernel",
    [
        mrd.Gaussian(),
        mrd.Gaussian(0.9, 2),
        mrd.Gaussian(scale=1e-3),
        mrd.MultiGaussian(),
        mrd.MultiGaussian("mean", detach=True),
    ],
    ids=str,
)
def test_the_fused_gaussian_path_equals_the_general_one(family, kernel):
    general = type("Subclass", (type(kernel),), {})(**vars(kernel))
    x, y = cloud(3, 6, 2), cloud(3, 6, 2, seed=1)
    y[0, :2] = x[0, :2]
    fused, plain = (
        value_and_gradients(family(k, weights=(0.3, 0.7), reduction="mean"), x, y)
        for k in (kernel, general)
    )
    torch.testing.assert_close(fused, plain, rtol=1e-6, atol=1e-7)


def test_freezing_the_search_would_be_wrong():
    x, y = pair()
    distance = mrd.MRD(solver="search")
    solution = distance.solve(x, y)

    def frozen(x, y):
        errors = torch.cat([x - solution.x_from_y @ y, y - solution.y_from_x @ x])
        return errors.norm() / 2**0.5

    ours, theirs = value_and_gradients(distance, x, y), value_and_gradients(frozen, x, y)
    assert float(ours[0]) == approx(float(theirs[0]))
    assert relative_error(ours[1], theirs[1]) > 0.05


X, Y = pair(8, 8, 3)
HARD = {
    "identical": (X, X),
    "shared": (X, torch.cat([X[:4], Y[:3]])),
    "repeated": (X[[0, 0, 0, 1, 1]], Y[[0, 0, 1]]),
    "single": (X[:1], Y),
    "one-and-the-same": (X[:1], X[:1]),
    "constant": (X[[0] * 5], Y),
    "both-constant": (X[[0] * 5], X[[0] * 3]),
    "zero": (0 * X, Y),
    "rank-one": (X[:, :1] * Y[:1], Y[:, :1] * Y[:1]),
    "orthogonal": (torch.eye(4).double()[:2], torch.eye(4).double()[2:]),
    "tiny": (1e-6 * X, 1e-6 * Y),
    "huge": (1e6 * X, 1e6 * Y),
    "tiny-against-huge": (1e-6 * X, 1e6 * Y),
}


@each("distance", DISTANCES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_degenerate_sets_stay_finite(distance, dtype):
    for name, (x, y) in HARD.items():
        for result in value_and_gradients(distance, x.to(dtype), y.to(dtype)):
            assert result.isfinite().all(), name


@each("distance", DISTANCES)
def test_float32_agrees_with_float64(distance):
    x, y = pair(6, 6, 8)
    for a, b in ((x, y), (x, x + 1e-3 * y), (x + 1e4, y + 1e4)):
        single = value_and_gradients(distance, a.float(), b.float())
        double = value_and_gradients(distance, a.float().double(), b.float().double())
        assert max(map(relative_error, single, double)) < 1e-6


@each(
    "distance",
    {name: d for name, d in DISTANCES.items() if not name.endswith(("fixed", "polynomial"))},
)
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_scaling_changes_the_units_only(distance, scale):
    if distance == DISTANCES["simplified-linear"]:
        distance, scaled = distance, mrd.SimplifiedMRD(penalty=0.1 * scale**2)
    else:
        scaled = distance
    has_units = getattr(distance, "kernel", None) == mrd.Linear() or hasattr(distance, "p")
    x, y = pair(5, 4, 10)
    value, *gradients = value_and_gradients(distance, x, y)
    other, *other_gradients = value_and_gradients(scaled, scale * x, scale * y)
    factor = scale if has_units else 1
    assert relative_error(other, factor * value) < 1e-6
    assert relative_error(torch.cat(other_gradients), factor / scale * torch.cat(gradients)) < 1e-4


@each("family", FAMILIES | {"mmd": mrd.MMD})
def test_gaussian_distances_ignore_a_far_origin(family):
    x, y = pair()
    near, far = (
        value_and_gradients(family(mrd.Gaussian()), x + shift, y + shift) for shift in (0, 1e4)
    )
    assert max(map(relative_error, far, near)) < 1e-6


@pytest.mark.parametrize("kernel", [mrd.Linear(), mrd.Gaussian(1.0)], ids=str)
@pytest.mark.parametrize("solver", ["exact", "search"])
def test_nearly_equal_clouds_are_resolved(kernel, solver):
    x, direction = pair(6, 6, 3)
    slopes = [
        float(mrd.MRD(kernel, solver)(x, x + step * direction)) / step for step in (1e-3, 1e-5)
    ]
    assert slopes[1] == approx(slopes[0], rel=0.02)


@each("distance", DISTANCES)
def test_autocast_changes_nothing(distance):
    x, y = (points.float() for points in pair(4, 4, 9))
    expected = value_and_gradients(distance, x, y)
    with torch.autocast("cpu", torch.bfloat16):
        assert all(map(torch.equal, value_and_gradients(distance, x, y), expected))


@each("family", FAMILIES | {"mmd": mrd.MMD})
@pytest.mark.parametrize("rule", ["mean", "pooled"])
def test_a_detached_bandwidth_acts_as_a_number(family, rule):
    x, y = pair()
    width = cdist(x, y).mean() if rule == "mean" else float(torch.cat([x, y]).var(0).sum().sqrt())
    fixed = value_and_gradients(family(mrd.Gaussian(width)), x, y)
    detached = value_and_gradients(family(mrd.Gaussian(rule, detach=True)), x, y)
    attached = value_and_gradients(family(mrd.Gaussian(rule)), x, y)
    assert max(map(relative_error, detached, fixed)) < 1e-6
    assert relative_error(attached[1], fixed[1]) > 0.01


def test_blocks_change_nothing(monkeypatch):
    x, y = pair(23, 17)
    whole = value_and_gradients(mrd.MMD(unbiased=True, squared=True), x, y)
    monkeypatch.setattr(geometry, "BLOCK_ENTRIES", 70)
    in_blocks = value_and_gradients(mrd.MMD(unbiased=True, squared=True), x, y)
    assert max(map(relative_error, in_blocks, whole)) < 1e-10


@pytest.mark.parametrize(
    "name", ["exact-linear", "simplified-gaussian", "wasserstein-2", "sinkhorn", "rsd"]
)
def test_second_derivatives_are_refused(name):
    x, y = pair(dim=9)
    with pytest.raises(RuntimeError, match="first derivatives only"):
        torch.autograd.grad(DISTANCES[name](x.requires_grad_(), y), x, create_graph=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@each("distance", DISTANCES)
@pytest.mark.parametrize(("n", "m", "dim"), [(6, 5, 12), (300, 260, 1)])
def test_cuda_agrees_with_the_cpu(distance, n, m, dim):
    x, y = pair(n, m, dim)
    with torch.autocast("cuda"):
        on_gpu = value_and_gradients(distance, x.cuda(), y.cuda())
    for actual, expected in zip(on_gpu, value_and_gradients(distance, x, y), strict=True):
        torch.testing.assert_close(actual, expected.cuda(), rtol=1e-3, atol=1e-5)
    assert mrd.pairwise([x.cuda(), y.cuda()], distance).is_cuda
