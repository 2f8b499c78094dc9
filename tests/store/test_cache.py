import threading
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch

import mrd
from mrd.clustering.distance_cache import cached_pairwise
from mrd.store import cache, revisions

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
    assert cache.beyond_repr(locked) != cache.beyond_repr(locked)


@pytest.mark.parametrize("target", ["mrd.MMD", "mrd.Gaussian"])
def test_a_fix_to_a_distance_or_its_kernel_gets_a_new_entry(tmp_path, monkeypatch, target):
    cached_pairwise(SETS, mrd.MMD(), tmp_path, 60)
    monkeypatch.setitem(revisions.REVISIONS, target, 1)
    cached_pairwise(SETS, mrd.MMD(), tmp_path, 60)
    assert len([*tmp_path.glob("distances/[!.]*")]) == 2
