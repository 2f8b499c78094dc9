import sys
import threading
import types
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch

import mrd
from mrd.pairs.distance_cache import cached_pairwise
from mrd.store import cache

SETS = [mrd.WeightedSet(np.full((2, 1), float(k)), np.ones(2)) for k in range(3)]


@dataclass(frozen=True, eq=False)
class Scaled(mrd.Distance):
    held: object
    read: object = field(repr=False)

    def measure(self, x, y):
        return self.read(self.held) * (x - y).abs().mean((1, 2))

    def measure_weighted(self, x, y, masses):
        return self.measure(x, y)


def deep(factor):
    table = torch.ones(300, 300)
    table[150, 150] = factor
    return table


def layer(factor):
    network = torch.nn.Linear(300, 300, bias=False).requires_grad_(False)
    network.weight.copy_(deep(factor))
    return network


KINDS = {
    "tensor": lambda factor: Scaled(deep(factor), torch.max),
    "array": lambda factor: Scaled(
        {"table": [deep(factor).numpy()]}, lambda d: d["table"][0].max()
    ),
    "network": lambda factor: Scaled(layer(factor), lambda network: network.weight.max()),
    "closure": lambda factor: Scaled(None, lambda _: factor),
    "lambda": lambda factor: Scaled(None, (lambda _: 2) if factor == 2 else (lambda _: 3)),
}


@pytest.mark.parametrize("build", KINDS.values(), ids=KINDS)
def test_distances_that_differ_where_repr_does_not_look_get_two_entries(tmp_path, build):
    found = [cached_pairwise(SETS, build(factor), tmp_path, 60)[0][0, 1] for factor in (2, 3, 2)]
    assert found == [2, 3, 2]
    assert len([*tmp_path.glob("distances/[!.]*")]) == 2


def test_what_cannot_be_described_is_never_reused():
    locked = Scaled(threading.Lock(), None)
    assert cache.describe(locked) != cache.describe(locked)


@pytest.mark.parametrize("target", [mrd.MMD, mrd.Gaussian, mrd.Distance])
def test_a_fix_to_a_distance_or_its_kernel_gets_a_new_entry(tmp_path, monkeypatch, target):
    cached_pairwise(SETS, mrd.MMD(), tmp_path, 60)
    monkeypatch.setattr(target, "revision", 1, raising=False)
    cached_pairwise(SETS, mrd.MMD(), tmp_path, 60)
    assert len([*tmp_path.glob("distances/[!.]*")]) == 2


def test_a_distance_keeps_its_entry_however_it_is_spelt(monkeypatch):
    usual = cache.describe(mrd.MMD(mrd.Gaussian(2)))
    assert cache.describe(mrd.MMD(mrd.Gaussian(2.0, scale=1), precision="float64")) == usual
    others = [mrd.MMD(), mrd.MMD(mrd.MultiGaussian(2)), mrd.MMD(mrd.Gaussian(2), squared=True)]
    others += [mrd.MMD(mrd.Gaussian(torch.tensor(width))) for width in (2.0, 2.00001)]
    assert len({usual, *map(cache.describe, others)}) == 6


def test_a_class_from_a_notebook_is_never_reused(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", types.ModuleType("__main__"))
    monkeypatch.setattr(Scaled, "__module__", "__main__")
    assert cache.describe(Scaled(1, None)) != cache.describe(Scaled(1, None))
