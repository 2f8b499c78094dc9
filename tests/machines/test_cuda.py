"""The library on a real GPU, against the CPU. `make gpu-check` has the tasks and the times."""

from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import torch
from helpers import IN_FLOAT32, OPTIONS, cloud, each, pair, relative_error, value_and_gradients

import mrd

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

GPU = "cuda"
ONE_OF_EACH = {
    name: OPTIONS[name]
    for name in (
        *("debiased", "exact-gaussian", "search-gaussian", "tightened-gaussian"),
        *("simplified-gaussian", "mmd-gaussian", "median", "energy", "wasserstein-2", "sinkhorn"),
        *("sliced", "rsd-penalised", "geodesic"),
    )
}
CLOSED_FORMS = {name: one for name, one in (OPTIONS | IN_FLOAT32).items() if one.closed_form}


def assert_agrees(on_gpu, on_cpu, tolerance=1e-4):
    for actual, expected in zip(on_gpu, on_cpu, strict=True):
        assert relative_error(actual, expected, GPU) <= tolerance


def on_both(function, *tensors):
    return function(*(tensor.to(GPU) for tensor in tensors)), function(*tensors)


def three_kinds_of_set(size):
    return [cloud(size + seed, 3, seed=seed) + 4 * (seed % 3) for seed in range(12)]


@contextmanager
def refusing_to_wait():
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


@each("distance", CLOSED_FORMS)
@pytest.mark.parametrize("shape", [(7, 5, 3), (700, 300, 40)])
def test_a_closed_form_never_waits(distance, shape):
    x, y = (points.float().to(GPU) for points in pair(*shape))
    weights = torch.arange(1.0, len(x) + 1, device=GPU)
    with refusing_to_wait():
        plain = value_and_gradients(distance, x, y)
        weighted = value_and_gradients(lambda x, y: distance(mrd.WeightedSet(x, weights), y), x, y)
    assert all(part.isfinite().all() for part in (*plain, *weighted))


@each("distance", ONE_OF_EACH | IN_FLOAT32)
@pytest.mark.parametrize("shape", [(2, 3, 3), (33, 70, 200), (600, 450, 2), (90, 40, 1)])
def test_other_shapes(distance, shape):
    tolerance = 1e-2 if distance in IN_FLOAT32.values() else 1e-3
    assert_agrees(*on_both(partial(value_and_gradients, distance), *pair(*shape)), tolerance)


@pytest.mark.parametrize(
    ("name", "n", "dim"),
    [
        ("debiased", 2500, 8),
        ("mmd-gaussian", 5000, 8),
        ("energy", 5000, 8),
        ("simplified-gaussian", 6500, 2),
        ("simplified-linear", 20000, 16),
        ("tightened-gaussian", 5000, 2),
        ("sliced", 20000, 16),
    ],
)
def test_large_sets(name, n, dim):
    assert_agrees(*on_both(partial(value_and_gradients, OPTIONS[name]), *pair(n, n - 99, dim)))


@each("distance", OPTIONS | IN_FLOAT32)
def test_equal_sets_and_repeated_points(distance):
    x = cloud(6, 12).repeat(2, 1)
    for y in (x, x[:5] * 0 + 1):
        (value, *gradients), (expected, *_) = on_both(partial(value_and_gradients, distance), x, y)
        assert value.item() == pytest.approx(expected.item(), rel=1e-3, abs=1e-3)
        assert all(gradient.isfinite().all() for gradient in gradients)


@each("distance", ONE_OF_EACH)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision(distance, dtype):
    x, y = (points.to(dtype) for points in pair(6, 5, 12))
    assert_agrees(*on_both(partial(value_and_gradients, distance), x, y), 1e-2)


@each("distance", ONE_OF_EACH)
def test_padding_and_lists(distance):
    def padded_and_listed(x, y):
        padded = x.clone()
        padded[1, 4:] = torch.nan
        mask = ~padded[..., 0].isnan()
        return distance(mrd.WeightedSet(padded, mask), y), distance([x[0], x[1, :4]], y)

    assert_agrees(*on_both(padded_and_listed, cloud(2, 6, 12), cloud(2, 5, 12, seed=1) + 0.5))


@each("distance", ONE_OF_EACH | IN_FLOAT32)
def test_nan_is_never_a_number(distance):
    x, y = (points.to(GPU) for points in pair(6, 5, 12))
    x[2, 1] = torch.nan
    if distance.closed_form:
        assert distance(x, y).isnan()
    else:
        with pytest.raises(ValueError, match="NaN"):
            distance(x, y)


@each("distance", ONE_OF_EACH)
def test_mapped_gradients(distance):
    mapped = torch.vmap(torch.func.grad(distance, (0, 1)), in_dims=(0, None))
    assert_agrees(*on_both(mapped, cloud(3, 6, 12), cloud(5, 12, seed=1) + 0.5))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["debiased", "mmd-gaussian", "energy", "search-gaussian"])
def test_compiled(name):
    distance, (x, y) = OPTIONS[name], pair(40, 30, 6)
    compiled = torch.compile(mrd.Loss(distance), fullgraph=distance.closed_form)
    on_gpu = value_and_gradients(compiled, x.to(GPU), y.to(GPU))
    assert_agrees(on_gpu, value_and_gradients(distance, x, y))


@each("distance", ONE_OF_EACH)
def test_with_the_gpu_as_the_default_device(distance):
    def results(x, y):
        return *value_and_gradients(distance, x, y), mrd.pairwise([x, y], distance).triu(1)

    x, y = pair(6, 5, 12)
    with torch.device(GPU):
        on_gpu = results(x.to(GPU), y.to(GPU))
    assert_agrees(on_gpu, results(x, y))


@pytest.mark.parametrize("name", ["exact-gaussian", "search-linear", "simplified-gaussian"])
def test_coefficients(name):
    def solved(x, y):
        solution = OPTIONS[name].solve(x, y)
        return solution.value, solution.x_from_y, solution.y_from_x

    assert_agrees(*on_both(solved, *pair(6, 5, 12)), 1e-3)


def test_plans_and_angles():
    def solved(x, y):
        plans = (OPTIONS[name].solve(x, y).plan for name in ("wasserstein-2", "sinkhorn"))
        return *plans, mrd.principal_angles(x, y)

    assert_agrees(*on_both(solved, *pair(6, 5, 12)))


def test_a_loss_takes_its_bandwidth_along():
    def slope(x, y):
        width = torch.nn.Parameter(torch.tensor(2.0))
        loss = mrd.Loss(mrd.DebiasedMRD(mrd.Gaussian(width))).to(x.device)
        return torch.autograd.grad(loss(x, y), [*loss.parameters()])

    assert_agrees(*on_both(slope, *pair()))


@pytest.mark.parametrize("max_points", [30, 1000])
def test_a_metric(max_points):
    def score(x, y):
        metric = mrd.Metric(max_points=max_points).to(x.device)
        for real, fake in zip(x.split(25), y.split(25), strict=True):
            metric.update(real, real=True)
            metric.update(fake, real=False)
        return [metric.compute()]

    assert_agrees(*on_both(score, *pair(100, 100)))


@pytest.mark.parametrize("size", [10, 140])
@pytest.mark.parametrize("name", ["mmd-gaussian", "debiased", "search-gaussian", "wasserstein-2"])
def test_many_sets(name, size):
    def matrix(*sets):
        return [mrd.pairwise(sets[:4], OPTIONS[name], sets[4:])]

    assert_agrees(*on_both(matrix, *three_kinds_of_set(size)))


@each(
    "estimate",
    {
        "DDSC": lambda sets: mrd.DDSC(3, tau=3, random_state=0).fit(sets).predict(sets),
        "nearest": lambda sets: mrd.DDSC(3, tau=3, pairs="nearest", random_state=0).fit_predict(
            sets
        ),
        "summary": lambda sets: mrd.DDSC(3, tau=3, summary=8, random_state=0).fit_predict(sets),
        "neighbours": lambda sets: mrd.nearest(sets, mrd.MMD(), 2).distances,
        "summarise": lambda sets: mrd.summarise(sets[0], 8).points,
        "D2": lambda sets: mrd.D2(3, random_state=0).fit_predict(sets),
        "LOT": lambda sets: mrd.lot_embedding(sets, 8, 0),
        "compare": lambda sets: mrd.compare(sets[0], sets[3], permutations=99).p_value,
        "bound": lambda sets: mrd.kernel_noise_bound(*sets[:2], sigma=0.1, t=2, bandwidth=1)[0],
        "linear bound": lambda sets: mrd.linear_noise_bound(*sets[:2], sigma=0.1, t=2)[0],
        "adapted": lambda sets: (
            mrd.AdaptedClassifier(random_state=0)
            .fit(
                torch.cat([points[:20] for points in (*sets[:2], *sets[3:5])]),
                torch.tensor([0, 1, -1, -1], device=sets[0].device).repeat_interleave(20),
            )
            .predict_proba(sets[6])
        ),
    },
)
@pytest.mark.parametrize("size", [20, 140])
def test_estimators_take_tensors_from_a_gpu(estimate, size):
    sets = three_kinds_of_set(size)
    expected = estimate(sets)
    np.testing.assert_allclose(estimate([points.to(GPU) for points in sets]), expected, atol=1e-6)
    with torch.device(GPU):
        np.testing.assert_allclose(estimate(sets), expected, atol=1e-6)


def test_what_the_gpu_cannot_hold_is_refused():
    x = cloud(200_000, 2).to(GPU)
    with pytest.raises(ValueError, match="is available on cuda"):
        mrd.Sinkhorn()(x, x + 1)
