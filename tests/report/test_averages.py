"""How often the interval of an average over data sets holds a known truth."""

from pathlib import Path

import numpy as np
import pytest

from mrd.report.cells import Grid
from mrd.report.comparison import Column
from mrd.store.records import Record

STUDIES, LEAD = 500, 0.3


def run(data, seed, metrics):
    return Record(Path(), "", {"seed": seed}, {"dataset": data}, metrics, 0, {})


def over_documents(random, luck):
    """Every seed scores the same 100 documents, and four random halves of them."""
    documents = random.normal(LEAD, 10, 100)
    for seed in range(5):
        halves = (half for _ in range(2) for half in np.split(random.permutation(documents), 2))
        on_halves = {f"ami@half{k}": half.mean() for k, half in enumerate(halves, 1)}
        yield "corpus", seed, {"ami": documents.mean()} | on_halves


def over_draws(random, luck):
    return [(f"draw {seed}", seed, {"ami": random.normal(LEAD, 2)}) for seed in range(20)]


def over_seeds(count):
    """A lucky seed is lucky on every data set, as when transfers share their source's network."""
    return lambda random, luck: [
        ("fixed", seed, {"ami": LEAD + luck[seed] + random.normal(0, 0.3)}) for seed in range(count)
    ]


@pytest.mark.parametrize(
    "kinds",
    [
        [over_documents] * 3,
        [over_documents] * 3 + [over_draws],
        [over_seeds(5)] * 4,
        [over_seeds(12), over_seeds(10), over_seeds(8)],
        [over_documents, over_draws, over_seeds(5)],
    ],
    ids=["corpora", "corpora and draws", "shared seeds", "uneven seeds", "every kind"],
)
def test_the_interval_of_an_average_lead_holds_the_truth(kinds):
    random, held = np.random.default_rng(0), 0
    for _ in range(STUDIES):
        cells, luck = {}, random.normal(size=12)
        for column, kind in enumerate(kinds):
            drawn = [*kind(random, luck)]
            cells["new", column] = [run(*fields) for fields in drawn]
            cells["old", column] = [run(*x[:2], dict.fromkeys(x[2], 0.0)) for x in drawn]
        average = Column("", range(len(kinds)), "ami")
        low, _, high = average.lead(Grid(cells), "new", "old").interval()
        held += low < LEAD < high
    assert 0.925 < held / STUDIES < 0.985
