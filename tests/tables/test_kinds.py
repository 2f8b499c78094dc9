"""Cells come out as a person would read them."""

import numpy as np
import pandas as pd
import pytest

from mrd._core.errors import UserError, as_flag, options_spelt
from mrd.tables import kinds
from mrd.tables.table import Table, TableOptions

NAN = np.nan
RANDOM = np.random.default_rng(0)


def typed(*sides, name="v", separator=",", is_named=False, **hints):
    frames = [pd.DataFrame({name: [*map(str, side)]}, dtype="string") for side in sides]
    tables = [Table("a.csv", one, TableOptions(**hints), "line", separator) for one in frames]
    with options_spelt(as_flag):
        return kinds.typed(name, [table.part(name) for table in tables], is_named)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1.200|NA|-3e2|#DIV/0!", [1.2, NAN, -300, NAN]),
        ("1,200.5|(4.5)|−6|1 000|3-|１２", [1200.5, -4.5, -6, 1000, -3, 12]),
        ("$1,200|-$3|$ 4.50|USD 7|($2)", [1200, -3, 4.5, 7, -2]),
        ("1.200,5 €|7 EUR|1\u202f300,00 €", [1200.5, 7, 1300]),
        ("CHF 1'200.50|CHF 3", [1200.5, 3]),
        ("₹1,23,456|₹950", [123_456, 950]),
        ("1,200|0,5", [1.2, 0.5]),
        ("52,300|48,100", [52_300, 48_100]),
        ("953|1,231", [953, 1231]),
        ("12%|7.5 %|0.3", [0.12, 0.075, 0.3]),
        ("12%|30", [12, 30]),
        ("70.12 kg|80kg|65", [70.12, 80, 65]),
        ("2 kg|3 kg|500 g|1 lb", [2, 3, 0.5, 0.45359237]),
        ("20 °C|10°C|212 °F", [20, 10, 100]),
        ("5.5 mg/dL|6 mg/dl", [5.5, 6]),
        ("80 m²|95 m2", [80, 95]),
        ("$1.2M|$950k|$20", [1.2e6, 950e3, 20]),
        ("1.5K|2M|900", [1500, 2e6, 900]),
        ("7.5 l/100km|8 l/100km", [7.5, 8]),
        ("THB 7.50|THB 8.00", [7.5, 8]),
        ('70.5"|68"', [70.5, 68]),
        ("72 beats per minute|64 beats per minute", [72, 64]),
        ("300 K|290 K", [300, 290]),
        ("8.9*|7.0", [8.9, 7]),
        ("Rs.100|Rs.20", [100, 20]),
        ("1:30|80 min", [5400, 4800]),
        ("1 day|3 days", [1, 3]),
        ("1:02:03|59:30|0:00:01.5", [3723, 3570, 1.5]),
        ("1:30|2:00:00", [5400, 7200]),
        ("9:30 AM|12:15 pm", [34_200, 44_100]),
        ("1h 30m|45m|PT2H5S|2 hours, 1 minute", [5400, 2700, 7205, 7260]),
        ("1 days 00:00:10|0 days 01:00:00", [86_410, 3600]),
        ("-1 days +23:35:00|-1 day, 23:00:00|-0:05:00|-2m 3s", [-1500, -3600, -300, -123]),
    ],
)
def test_numbers(cells, expected):
    column = typed(cells.split("|"))
    assert column.kind == "number"
    np.testing.assert_allclose(column.values, expected)


@pytest.mark.parametrize(
    "cells", ["1_1|2_2", "3 4|5 6", "2023_01|2023_02", "1,2,3|4,5,6", "12A|12B|3C", "10-20|20-30"]
)
def test_digits_that_are_no_numbers(cells):
    assert typed(cells.split("|")).kind == "category"


@pytest.mark.parametrize(
    ("a", "b", "separator", "decimal", "expected"),
    [
        (["7", "1,200"], ["8"], ",", "point", 1200),
        (["953", "1.200"], ["1150"], "\t", "comma", 1200),
        (["1.500", "1.200"], ["2.250"], ";", "point", 1.2),
        (["1.300", "1.200"], ["1,250"], ",", "comma", 1200),
    ],
)
def test_a_mark_that_may_be_either_needs_the_option(a, b, separator, decimal, expected):
    with pytest.raises(UserError, match=r"a.csv, line \d: 'v' holds '1.*may be decimal.*--decimal"):
        typed(a, b, separator=separator)
    if b != ["1,250"]:
        assert typed(a, b, separator=separator, decimal=decimal).values[1] == expected


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%Y-%m-%dT02:00:00+02:00",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y%m%dT%H%M%S",
    ],
)
def test_dates(spelling):
    days = pd.to_datetime(["2024-03-05", "2024-01-31", "1999-12-02"])
    cells, seconds = days.strftime(spelling), [day.timestamp() for day in days]
    column = typed(cells, cells[:1], is_named=True)  # The second sample alone would be unclear.
    assert column.kind == "time" and column.values.tolist() == [*seconds, seconds[0]]
    assert typed([*cells, *cells, "later"], cells).kind == "time"


def test_dates_that_read_in_two_ways_matter_only_if_they_are_compared():
    cells = ["01/02/2024", "03/04/2024"]
    assert typed(cells).kind == "time"
    with pytest.raises(UserError, match=r"line 0: .*'01/02/2024'.*--dates"):
        typed(cells, is_named=True)
    day_first = typed(cells, is_named=True, dates="day-first").values[0]
    assert day_first == pd.Timestamp("2024-02-01").timestamp()


@pytest.mark.parametrize(
    ("a", "b", "hints"),
    [
        ("North|south|Köln", " NORTH|South. |Ko\u0308ln", {}),
        ("TRUE|FALSE", "1|0", {}),
        ("Yes|no", "t|F", {}),
        ("True|False", "1.0|0.0", {}),
        ("4|007|0.3", "4.0|7|0.30000000000000004", {"categorical": ["V"]}),
        ("1|2|many", "1.0|2.0|Many", {}),
    ],
)
def test_spellings_of_one_value(a, b, hints):
    column = typed(a.split("|"), b.split("|"), **hints)
    first, second = np.split(column.values, 2)
    assert column.kind == "category" and len({*first}) == len(first) and (first == second).all()


def serial(start, count=60, span=200):
    return start + np.sort(RANDOM.choice(span, count, replace=False))


def salaries(mean):
    return np.sort(RANDOM.lognormal(np.log(mean), 0.4, 200).astype(int))


@pytest.mark.parametrize(
    ("name", "a", "b", "kind"),
    [
        ("n", [1, 2, 3, 4, 5, 6, 8], range(9, 16), "identifier"),
        ("v", serial(1000), serial(1200), "identifier"),
        ("v", serial(1000)[::-1], serial(1200)[::-1], "identifier"),
        ("v", RANDOM.permutation(40), 40 + RANDOM.permutation(40), "identifier"),
        ("v", RANDOM.permutation(serial(0)), RANDOM.permutation(serial(900)), "identifier"),
        ("v", [20240131, 20231201] * 5, [20240229] * 9, "time"),
        ("v", [f"INV-{k}" for k in range(30)], [f"INV-{k}" for k in range(30, 60)], "identifier"),
        ("v", *([f"{k % 12}{s}@example.org" for k in range(60)] for s in "ab"), "identifier"),
        ("v", range(30), RANDOM.integers(30, size=30), "number"),  # Only one sample counts up.
        ("salary", salaries(40_000), salaries(60_000), "number"),
        ("time", salaries(14_000), salaries(15_000), "number"),
        ("cost per user", *RANDOM.integers(30, size=(2, 40)), "number"),
        ("air quality index", *RANDOM.integers(300, size=(2, 40)), "number"),
        ("zip", [10115, 80331] * 9, [10115, 20095] * 9, "number"),
        ("age", np.arange(18, 40).repeat(5), np.arange(45, 67).repeat(5), "number"),
        ("bytes", *np.sort(RANDOM.normal([[2e9], [2.1e9]], 1e6, (2, 99)).round()), "number"),
        ("v", ["Market 11", "Market 12"] * 9, ["Market 11"] * 9, "category"),
        (
            "v",
            *([f"The call to service {k % 25} has failed again" for k in range(99)],) * 2,
            "category",
        ),
        ("createdAt", *(1.7e9 + RANDOM.integers(10**6, size=(2, 20))), "time"),
        ("time", *np.sort(1.7e9 + RANDOM.integers(10**6, size=(2, 20))), "time"),
        ("t", np.arange(20) / 10, np.arange(30) / 10, "time"),
        ("month", *RANDOM.integers(1, 13, (2, 40)), "number"),
        ("v", *([f"It came {k} days late, and was broken" for k in range(30)],) * 2, "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_kinds(name, a, b, kind):
    assert typed(a, b, name=name).kind == kind


@pytest.mark.parametrize(
    ("name", "a", "b", "may_be"),
    [
        ("Invoice No", *RANDOM.integers(10**8, size=(2, 40)), "an id"),
        (
            "order date",
            *RANDOM.integers([[45_000], [45_100]], [[45_030], [45_130]], (2, 20)),
            "a time",
        ),
        ("time", *RANDOM.normal([[1.2e9], [1.3e9]], 1e7, (2, 40)).round(), "a time"),
        ("Date", *RANDOM.uniform([[45_000], [45_100]], [[45_030], [45_130]], (2, 20)), "a time"),
        ("month", [10] * 9, [11] * 9, "a time"),
        ("month", ["October"] * 9, ["November"] * 9, "a time"),
        ("dose", np.arange(20) / 2, 50 + np.arange(20) / 2, "a counter"),
        ("v", ["a@example.org"] * 9, ["b@example.org"] * 9, "an id"),
        ("steps/day", *RANDOM.integers([[3000], [9000]], [[4000], [9999]], (2, 40)), ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_name_raises_a_doubt_and_leaves_nothing_out(name, a, b, may_be):
    column = typed(a, b, name=name)
    assert column.kind in ("number", "category") and column.may_be == may_be
    assert "@" not in "".join(column.levels)


@pytest.mark.parametrize(
    ("a", "b", "count"),
    [
        ("AA|Aa|AA|Aa", "aa|aa", 3),
        ("N|F", "N|N", 2),
        ("N|N", "F|F", 2),
        ("None|Minor", "Unknown|Minor", 3),
        ("1.1|1.1|1.10|1.10|none at all|other|else", "1.1", 5),
        ("NA|NA|||EU", "EU", 2),
        ("Oil|Oil|Oil|oil.", "OIL|OIL", 1),
    ],
)
def test_spellings_are_joined_only_where_that_hides_nothing(a, b, count):
    assert len(typed(a.split("|"), b.split("|")).levels) == count


def test_a_word_that_may_be_the_other_samples_gap_is_a_question():
    a, b = ["None", "Minor"], ["", "Minor"]
    with pytest.raises(UserError, match=r"'None', where the other.*--missing.*--categorical"):
        typed(a, b)
    assert typed(a, b, missing=["None"]).levels == ("Minor",)
    assert typed(a, b, categorical=["v"]).levels == ("Minor", "None")


@pytest.mark.parametrize(
    "units",
    ["Mb/s MB/s", "mb kb", "MB kB", "Hz rpm", "g gr", "DR ", "K ", "kg m", "dL/mol mmHg/mph"],
)
def test_units_with_another_meaning_are_not_converted(units):
    a, b = ([f"{k * 1.5} {unit}" for k in range(30)] for unit in units.split(" "))
    with pytest.raises(UserError, match="among amounts in"):
        typed(a, b)


def test_a_conversion_is_stated():
    assert typed(["2 kg", "3 kg"], ["500 g"]).reason == "holds amounts in kg, converted from g"


def test_two_digits_take_the_century_of_the_full_years():
    column = typed(["26/02/64", "17/10/39"], ["1964-02-26", "1939-10-17"], is_named=True)
    assert (column.values[:2] == column.values[2:]).all()


@pytest.mark.parametrize(
    ("b", "message"),
    [
        (["1.5", "heavy"], "line 1: 'v' holds 'heavy' among amounts in kg"),
        (["ND"] * 90 + ["2.5"], "line 0: 'v' holds 'ND'"),
        (["1.5", "inf"], "line 1: 'v' holds 'inf'"),
        (["1.5 m"] * 20, "line 0: 'v' holds '1.5 m' among amounts in kg"),
        ([f"about {k}" for k in range(90)], "line 0: 'v' holds 'about 0'"),
    ],
)
def test_a_stray_among_numbers_is_named(b, message):
    with pytest.raises(UserError, match=message):
        typed([f"{k / 2} kg" for k in range(30)], b)


def test_dates_that_have_lost_their_format():
    column = typed(["2024-01-31", "1970-01-02 12:00"], ["45322", "25570.5"], is_named=True)
    assert column.kind == "time" and (column.values[:2] == column.values[2:]).all()


@pytest.mark.parametrize("first", [2000.01, 10.2001])
def test_a_stray_makes_no_dates_of_numbers(first):
    with pytest.raises(UserError, match="'lost' among numbers"):
        typed([*(round(first + k, 4) for k in range(30)), "lost"])


@pytest.mark.parametrize(
    "form", ["10.0.{0}.7", "INV-{0}", "img_{0}.png", "2026-W{0:02}", "2026年1月{0}日"]
)
def test_addresses_files_and_weeks_are_left_out(form):
    assert typed([form.format(k) for k in range(1, 30)]).kind in ("identifier", "time")
