import subprocess
import sys
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from helpers import DISTANCES, FAMILIES, KERNELS, cloud, each
from pytest import approx

import mrd
from mrd.pairs import blocks, collection, matrix, tiles

COMPILED = {
    name: d
    for name, d in DISTANCES.items()
    if name.startswith(("search", "tight", "simpl", "mmd", "plug"))
}


def documents(count, dim, sizes=(1, 17), seed=0):
    """Ragged sets drawn from one vocabulary, so that they share and repeat points."""
    random = np.random.default_rng(seed)
    vocabulary = random.normal(size=(150, dim)) + 0.3
    return [vocabulary[random.choice(150, random.integers(*sizes))] for _ in range(count)]


def one_by_one(sets, distance, others=None):
    return approx(
        np.array([[float(distance(x, y)) for y in others or sets] for x in sets]),
        rel=1e-6,
        abs=1e-7,
    )


@each("distance", COMPILED)
@pytest.mark.parametrize("dim", [1, 3, 40])
def test_the_compiled_path_equals_the_plain_one(distance, dim):
    sets = documents(11, dim, seed=dim)
    sets.append(sets[0][::-1].copy())
    assert mrd.pairwise(sets, distance).numpy() == one_by_one(sets, distance)


@each("distance", {name: d for name, d in DISTANCES.items() if name not in COMPILED})
def test_any_distance(distance):
    sets = documents(4, 9, sizes=(2, 5))
    assert mrd.pairwise(sets, distance).numpy() == approx(
        one_by_one(sets, distance).expected, rel=2e-6
    )


@pytest.mark.parametrize(
    "distance",
    [
        mrd.MRD(mrd.Gaussian(scale=0.3), "search", weights=(0.9, 0.1), reduction="per_point"),
        mrd.TightenedMRD(mrd.MultiGaussian("mean", variances=(1, 3)), weights=(0, 1)),
        mrd.SimplifiedMRD(mrd.Gaussian(2, scale=2), penalty=1, reduction="sum"),
        mrd.DebiasedMRD(mrd.MultiGaussian(), 0.01, unbiased=False),
        mrd.DebiasedMRD(),
        mrd.SimplifiedMRD(mrd.Polynomial(3, 0), penalty=0),
        mrd.MMD(mrd.Gaussian("pooled"), unbiased=True, squared=True),
        mrd.MMD(mrd.Linear(), unbiased=True),
        mrd.Sinkhorn(2, 0.2),
    ],
    ids=str,
)
def test_options_tiles_and_other_sets(distance, monkeypatch):
    monkeypatch.setattr(blocks, "MOST_SETS", 5)
    sets, others = documents(13, 20, (2, 17)), documents(7, 20, (2, 30), seed=1)
    assert mrd.pairwise(sets, distance).numpy() == one_by_one(sets, distance)
    assert mrd.pairwise(sets, distance, others=others).numpy() == one_by_one(sets, distance, others)


@each("kernel", KERNELS)
@pytest.mark.parametrize("spread", [1e-4, 1e4])
def test_clusters_far_apart(kernel, spread):
    sets = [
        cloud(6, 8, seed=seed) * min(spread, 1) + max(spread, 1) * (seed % 2) for seed in range(6)
    ]
    distance = mrd.MRD(kernel, "search")
    # A kernel matrix resolves a distance to about 1e-7 of its features' length.
    floor = (
        1e-7 * max(float(kernel(x, x).trace().sqrt()) for x in sets)
        if kernel != mrd.Linear()
        else 0
    )
    expected = one_by_one(sets, distance).expected
    assert mrd.pairwise(sets, distance).numpy() == approx(expected, rel=1e-6, abs=floor)


def test_text_like_sets_never_leave_the_compiled_path(monkeypatch):
    monkeypatch.setattr(tiles, "from_points", lambda *_: pytest.fail("took the plain path"))
    sets = [np.unique(points, axis=0) for points in documents(60, 50)]
    for distance in (
        mrd.MMD(),
        *(FAMILIES[name](mrd.Gaussian()) for name in FAMILIES if name != "exact"),
    ):
        assert mrd.pairwise(sets, distance).isfinite().all()


def test_large_and_small_sets_together():
    sets = [cloud(size, 4, seed=size) for size in (300, 1, 128, 129, 40)]
    for distance in (mrd.MRD(mrd.Gaussian(), "search"), mrd.MMD(), mrd.Wasserstein()):
        assert mrd.pairwise(sets, distance).numpy() == one_by_one(sets, distance)


def test_threads_change_nothing_and_are_given_back(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_SETS", 16)
    sets, distance, before = (
        documents(50, 30),
        DISTANCES["search-gaussian"],
        torch.get_num_threads(),
    )
    one, three = (mrd.pairwise(sets, distance, threads=threads) for threads in (1, 3))
    assert torch.equal(one, three)
    assert torch.equal(one, one.T)
    assert torch.get_num_threads() == before


def test_types_and_gradients():
    sets = [cloud(size, 3, seed=size).requires_grad_() for size in (2, 4, 3)]
    assert torch.autograd.gradcheck(lambda *sets: mrd.pairwise(sets, mrd.MMD()).triu(1), sets)
    assert mrd.pairwise(sets, mrd.MMD()).detach().numpy() == one_by_one(
        [x.detach() for x in sets], mrd.MMD()
    )
    assert mrd.pairwise(cloud(3, 4, 2).float(), mrd.MMD()).dtype == torch.float32


def test_a_subclass_is_not_mistaken_for_its_parent():
    @dataclass(frozen=True)
    class Doubled(mrd.MMD):
        def measure(self, x, y):
            return 2 * super().measure(x, y)

    sets = documents(4, 3)
    assert mrd.pairwise(sets, Doubled()).numpy() == approx(
        2 * mrd.pairwise(sets, mrd.MMD()).numpy()
    )


def test_working_memory_does_not_grow_with_the_pairs():
    def peak(count):
        sets = list(np.random.default_rng(0).normal(size=(count, 4, 2)))
        tracemalloc.start()  # sees NumPy's working arrays, but not the result, which is torch's
        mrd.pairwise(sets, mrd.MMD(), threads=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)
    assert peak(3000) < 1.5 * peak(750)


def test_a_dear_distance_gets_small_tiles(monkeypatch):
    monkeypatch.setattr(tiles, "from_points", lambda _, xs, ys: torch.ones(len(xs.points)))
    sets = collection.checked(cloud(100, 20, 3), "sets", distance := mrd.MRD(mrd.Gaussian()))
    result = torch.zeros(100, 100)
    result[3:] = torch.nan  # as a run with other tiles may have left it
    sizes = [len(piece[2]) for piece in matrix.fill(result, distance, sets, sets)]
    assert max(sizes) <= 100 and result.isfinite().all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_small_sets_on_cuda_take_the_compiled_path(monkeypatch):
    sets = [torch.from_numpy(np.unique(points, axis=0)) for points in documents(9, 50)]
    monkeypatch.setattr(tiles, "from_points", lambda *_: pytest.fail("took the plain path"))
    result = mrd.pairwise([points.cuda() for points in sets], mrd.MMD())
    torch.testing.assert_close(result, mrd.pairwise(sets, mrd.MMD()).cuda())


def test_progress(capsys):
    mrd.pairwise(documents(4, 3), mrd.MMD(), progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.slow
def test_a_second_process_does_not_compile_again():
    mrd.pairwise(documents(2, 3), mrd.MMD())
    program = (
        "import mrd; from mrd.pairs.compiled.lane_tile import fill\n"
        "mrd.pairwise([[[1.0]]], mrd.TightenedMRD(mrd.Gaussian(2)))\n"
        "print(len(fill.stats.cache_hits), len(fill.stats.cache_misses))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1 0\n"


@pytest.mark.parametrize(
    ("sets", "distance", "message"),
    [
        ([], mrd.MMD(), "sets is empty"),
        (3, mrd.MMD(), "sets must be a list"),
        ([cloud(2, 3)], "mmd", "distance must be"),
        ([cloud(2, 3), cloud(2, 4)], mrd.MMD(), r"sets\[0\] and sets\[1\]"),
        ([cloud(2, 2, 3)], mrd.MMD(), r"sets\[0\] must have shape"),
        ([cloud(2, 3), cloud(1, 3)], mrd.MMD(unbiased=True), r"sets\[1\] has one point"),
    ],
)
def test_bad_arguments(sets, distance, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mrd.pairwise(sets, distance)


@pytest.mark.parametrize("family", [mrd.MMD, mrd.DebiasedMRD, mrd.TightenedMRD])
def test_the_parameters_of_a_users_kernel_get_their_gradient(family):
    rate = torch.tensor(0.7, dtype=torch.float64, requires_grad=True)

    class Learnt(mrd.Kernel):
        def gram(self, a, b):
            return mrd.Gaussian(1.0).gram(rate * a, rate * b)

    sets, distance = [cloud(5 + seed, 2, seed=seed) for seed in range(3)], family(Learnt())
    direct = sum(distance(sets[0], other) for other in sets[1:])
    values = mrd.pairwise(sets, distance)[0, 1:].sum(), direct
    torch.testing.assert_close(*(torch.autograd.grad(value, rate) for value in values))
