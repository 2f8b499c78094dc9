"""Data frames with categories, ids, dates and gaps."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mrd
from mrd.comparison import frames
from mrd.tables.table import TableOptions


def orders(seed, rows=80):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "order_id": 1000 * seed + np.arange(rows),
            "placed": pd.Timestamp(2026, 1 + seed, 1) + pd.to_timedelta(np.arange(rows), "h"),
            "amount": np.where(random.random(rows) < 0.1, np.nan, random.normal(50, 9, rows)),
            "items": pd.array(random.integers(1, 5, rows), "Int64"),
            "region": pd.Categorical(random.choice(["north", "south", None], rows)),
            "paid": random.random(rows) < 0.7,
            "wait": pd.to_timedelta(random.integers(9000, size=rows), "s"),
            "tags": [["a"]] * rows,
        }
    )


def compare(x, y, **options):
    return mrd.compare(x, y, permutations=99, **options)


def test_each_column_has_its_kind_and_the_frames_are_left_alone():
    x, y = orders(0), orders(2)
    result = compare(x, y)
    assert not result.differs and result.column_names == (
        "amount",
        "items",
        "region",
        "paid",
        "wait",
        "tags",
    )
    kinds = {name: result.column_kinds[name][0] for name in x}
    assert [*kinds.values()] == [
        "identifier",
        "time",
        "number",
        "number",
        "category",
        "category",
        "number",
        "category",
    ]
    pd.testing.assert_frame_equal(x, orders(0))


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("amount", lambda y: y.amount.mask(y.index % 2 == 0)),
        ("region", lambda y: "west"),
        ("wait", lambda y: 3 * y.wait),
        ("tags", lambda y: [["b", "c"]] * len(y)),
        ("amount", lambda y: pd.Categorical(y.amount + 50)),
    ],
)
def test_a_change_is_traced_to_its_column(name, changed):
    result = compare(orders(0), orders(2).assign(**{name: changed}))
    assert result.differs and result.column_names[result.column_scores.argmax()] == name


def test_a_named_column_is_compared_and_a_lone_one_too():
    x, y = orders(0), orders(2)
    assert compare(x, y, columns=["PLACED"], independent=True).column_names == ("placed",)
    assert compare(x.placed, y.placed, independent=True).differs
    assert compare(x.region, y.region).column_kinds == {
        "region": ("category", "holds values that repeat")
    }


@pytest.mark.parametrize(
    "lose", [lambda y: y.drop(columns="placed"), lambda y: y.assign(placed=None)]
)
def test_a_lost_column_is_a_difference(lose):
    x, y = orders(0), lose(orders(2))
    for result in (compare(x, y), compare(y, x)):
        assert result.differs and result.p_value > 0.05 and result.lost_columns == ("placed",)
        assert result.summary.startswith("The samples differ in their columns")
    assert not compare(x, y, ignore=["placed"]).differs


@pytest.mark.parametrize("name", ["shop", "shop_id"])
def test_every_category_counts(name):
    def sales(seed, first):
        random = np.random.default_rng(seed)
        shops = np.where(
            random.random(400) < 0.6,
            random.integers(25, size=400),
            first + random.integers(60, size=400),
        )
        return pd.DataFrame({"spend": random.normal(size=400), name: [f"s{k}" for k in shops]})

    result = compare(sales(0, 100), sales(1, 200))
    assert result.statistics["categories' χ²"] == 0.01
    assert result.column_scores[1] > 1 > result.column_scores[0]
    assert not compare(sales(0, 100), sales(1, 100)).differs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["price"]}, "x has no column 'price'"),
        ({"columns": "amount"}, "must be a list"),
        ({"groups": "region"}, "the group, 'region', is empty"),
        ({"decimal": ";"}, "`decimal` must be point or comma"),
        ({"columns": ["tags"], "ignore": ["tags"]}, "No column can be compared"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        compare(orders(0), orders(2), **options)


@pytest.mark.parametrize(
    "stored",
    [
        lambda values: pd.to_timedelta(values, "s"),
        lambda values: [Decimal(f"{value:.3f}") if value == value else None for value in values],
        lambda values: pd.arrays.ArrowExtensionArray(pa.array(values, from_pandas=False)),
        lambda values: pd.Series([f"{values[0]}", *values[1:]], dtype=object),
    ],
)
def test_a_frames_own_types_are_believed(stored):
    values = np.array([-0.5, -609.569, np.nan, 1.234, -7.001])
    frame = pd.DataFrame({"v": stored(values)})
    samples, _ = frames.matched(frames.as_tables(frame, frame, TableOptions()))
    np.testing.assert_allclose(samples.values[:5, 0], values)


def test_a_lazy_frame_is_collected():
    class Lazy:
        columns = ()

        def collect(self):
            return orders(0)

    assert compare(Lazy(), orders(2)).p_value == compare(orders(0), orders(2)).p_value


def test_a_doubtful_column_is_asked_about_only_if_it_decides():
    x, y = (orders(seed).assign(month=9 + seed) for seed in (0, 2))
    with pytest.raises(ValueError, match=r"only in 'month', which may be a time.*`ignore`"):
        compare(x, y)
    assert compare(x, y.assign(wait=3 * y.wait)).differs
    assert compare(x, y, columns=["month", "amount"]).differs
    assert not compare(x, y, ignore=["month"]).differs


def test_a_named_index_is_a_column():
    x, y = orders(0), orders(2).assign(wait=lambda y: 3 * y.wait)
    assert compare(x.set_index("wait"), y.set_index("wait")).differs


def test_dates_that_are_mostly_gone_are_lost():
    y = orders(2).assign(placed=lambda y: y.placed.mask(y.index > 8))
    assert compare(orders(0), y).lost_columns == ("placed",)


def test_objects_with_a_new_key_in_every_row_are_refused_before_they_become_columns():
    frame = pd.DataFrame({"counts": [{f"word {k}": 1} for k in range(20_000)]})
    with pytest.raises(ValueError, match="'counts' spans 400,000,000 cells"):
        mrd.compare(frame, frame)


def with_cells(name, cell, change):
    """A frame for each sample. `cell` gets a generator, the row's number and the change."""
    random = np.random.default_rng(0)
    return [
        pd.DataFrame({name: [cell(random, k, amount) for k in rows], "other": np.sin(range(80))})
        for rows, amount in ((range(80), 0), (range(80, 160), change))
    ]


UNREAD = [
    lambda random, _, change: f"tensor({random.normal(5 + change):.3f})",
    lambda random, _, change: f"{random.normal(120 + 15 * change, 15):.0f}/{random.integers(99)}",
    lambda random, _, change: f"{random.normal(50 + change):.2f}±0.8",
    lambda random, _, change: f"~{random.normal(5000 + 300 * change, 300):.0f}",
    lambda random, _, change: str(random.normal(change, 1, 8)),
    lambda random, _, change: hex(int(random.normal(2e4 + 5e3 * change, 2e3))),
    lambda random, _, change: ";".join(random.choice([*"abcdefghijkl"][change:][:9], 4)),
]


@pytest.mark.parametrize("cell", UNREAD)
def test_a_change_in_cells_that_never_repeat_is_asked_about(cell):
    assert mrd.compare(*with_cells("v", cell, 0), independent=True).verdict == "no difference"
    with pytest.raises(ValueError, match=r"differ only in 'v'.*`ignore`"):
        mrd.compare(*with_cells("v", cell, 3), independent=True)


def test_numbers_that_are_called_a_category_hide_no_change():
    a, b = with_cells("v", lambda random, _, change: random.normal(change), 2)
    with pytest.raises(ValueError, match="differ only in 'v'"):
        mrd.compare(a, b, categorical=["v"], independent=True)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("v", lambda random, row, _: f"INV-{1000 + row}"),
        ("v", lambda random, row, _: f"scan_2026_{3 * row + random.integers(3):04}_v2.mp4"),
        ("v", lambda random, row, _: f"{row + 1}/2023"),
        ("v", lambda random, row, _: random.bytes(16).hex()),
        ("v", lambda random, row, _: ".".join(map(str, random.integers(1, 255, 4)))),
        ("date", lambda random, row, _: f"2026:{1 + row // 28:02}:{1 + row % 28:02} 12:00:00"),
        ("order_id", lambda random, row, _: f"A{10**5 * row + random.integers(10**5)}X"),
    ],
)
def test_ids_raise_no_question(name, cell):
    result = mrd.compare(*with_cells(name, cell, 0), independent=True)
    assert result.verdict == "no difference" and result.column_kinds[name][0] == "identifier"
