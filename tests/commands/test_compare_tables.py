"""Two tables or arrays, as `mrd-compare` reads them."""

import numpy as np
import pandas as pd
import pytest

from mrd._core.errors import UserError
from mrd.commands.compare import findings, reading
from mrd.commands.compare.pair import Options
from mrd.readers import cells

NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def both(a, b=None, suffixes=(".csv", ".csv"), **options):
        paths = [tmp_path / f"{name}{suffix}" for name, suffix in zip("ab", suffixes, strict=True)]
        for path, content in zip(paths, (a, a if b is None else b), strict=True):
            if isinstance(content, str):
                path.write_text(content, encoding="utf-8")
            else:
                (np.save if path.suffix == ".npy" else np.savez)(path, content)
        return reading.read(paths, Options(**options))

    return both


def column(name, values):
    return "\n".join([name, *map(str, values)])


def test_columns_are_matched_by_name_across_formats(read):
    pair = read(
        ",age,Town,member,fax\n0,30,Lyon,TRUE,1\n1,NA,Köln,FALSE,0\n2,50,,TRUE,1\n",
        '{"member": true, "town ": "Ko\\u0308ln", "age": 70, "new": 1, "fax2": [1]}\n',
        (".csv", ".jsonl"),
    )
    assert pair.left_out == {"fax": "is only in A", "new": "is only in B", "fax2": "is only in B"}
    assert [one.levels for one in pair.columns] == [(), ("Köln", "Lyon"), ("true", "false")]
    assert pair.owners == [0, 0, 1, 1, 1, 2]
    assert pair.points.tolist() == [
        [30, 0, 0, 1, 0, 1],
        [50, 1, 1, 0, 0, 0],
        [50, 0, 0, 0, 1, 1],
        [70, 0, 1, 0, 0, 1],
    ]
    assert findings.compared(pair).notes[:3] == (
        "Compared as categories: Town; member.",
        "Missing values, whose pattern is compared too: age (1 in A, 0 in B); "
        "Town (1 in A, 0 in B).",
        "Left out: fax is only in A; new is only in B; fax2 is only in B.",
    )


@pytest.mark.parametrize(
    "text",
    [
        "Sales,,\nu,v,w\n1,2,3.5\n4,5,6",
        "Sales, by month\n\nu;v;w\n1;2;3,5\n4;5;6",
        "# made on Monday, at noon\nu,v,w\n1,2,3.5\n4,5,6",
        ",,Right\nu,v,w\n1,2,3.5\n4,5,6\n",
        "Sales\n,u,v,w\n0,1,2,3.5\n1,4,5,6",
    ],
)
def test_the_header_is_found_without_a_name(read, text):
    pair = read(text, "u,v,w\n7,8,9")
    assert pair.points.tolist() == [[1, 2, 3.5], [4, 5, 6], [7, 8, 9]]


def test_one_column_may_hold_another_separator(read):
    assert read("tags\na|b\nc\na;b\n").columns[0].levels == ("a;b", "a|b", "c")


def test_names_that_differ_only_in_case_stay_apart(read):
    pair = read("t,T\n1,2\n", "T,t\n20,10\n")
    assert pair.points.tolist() == [[1, 2], [10, 20]]
    assert read("t,T\n1,2\n", "T\n20\n").left_out == {"t": "is only in A"}


@pytest.mark.parametrize(
    ("written", "usual", "expected"),
    [
        (["1.200", "", "-3e2"], ".", [1.2, NAN, -300]),
        (["1,200.5", "$3", "(4.5)", "−6", "12%", "1 000"], ".", [1200.5, 3, -4.5, -6, 0.12, 1000]),
        (["1,200", "1,234,567"], ",", [1200, 1234567]),
        (["1.200,5", "7 €"], ".", [1200.5, 7]),
        (["1,200", "0,5"], ".", [1.2, 0.5]),
        (["1,200"], ",", [1.2]),
        (["1.200", "0.125"], ",", [1.2, 0.125]),
        (["1,2,3", "5", "-", "e5"], ".", [NAN, 5, NAN, NAN]),
    ],
)
def test_numbers_as_people_write_them(written, usual, expected):
    np.testing.assert_array_equal(cells.numbers(written, None, usual), expected)


@pytest.mark.parametrize(
    ("text", "mark"), [('v,w\n7,1\n"1,200",1', "."), ("v;w\n7;1\n1.200;1", ",")]
)
def test_a_mark_that_may_be_either_needs_the_option(read, text, mark):
    with pytest.raises(UserError, match=r"line 3: in 'v', the mark in '1.200' may be.*--decimal"):
        read(text)
    assert read(text, decimal=mark).points[1, 0] == 1200


def test_a_word_among_numbers_is_named_with_its_remedies(read):
    text = column("mass,n", [f"{k / 2},1" for k in range(30)] + ["unknown,1"])
    with pytest.raises(UserError, match="line 32: 'mass' holds 'unknown' among numbers"):
        read(text)
    assert np.isnan(read(text, missing=["Unknown"]).columns[0].values).sum() == 2
    assert read(text, categorical=["mass"]).columns[0].levels[-1] == cells.OTHER
    assert [one.name for one in read(text, ignore=["mass"]).columns] == ["n"]


def test_ids_dates_and_free_text_are_left_out_unless_named(read):
    def month(number):
        rows = (
            f"{30 * number + k},2026-0{number}-0{1 + k % 2},c{number}{k},,{k % 3}"
            for k in range(30)
        )
        return column("id,day,who,blank,size", rows)

    assert read(month(1), month(2)).left_out == {
        "id": "numbers the rows",
        "day": "holds dates",
        "who": "holds names or free text",
        "blank": "is empty",
    }
    named = findings.compared(read(month(1), month(2), columns=["ID", "day"]), permutations=19)
    assert named.column_names == ("id", "day")
    assert named.notes[0].startswith("The samples have no value in common in: id; day.")


def test_the_categories_that_are_kept_favour_neither_sample():
    values = [f"kind {k}" for k in range(30)]
    assert cells.categories(values)[1] == cells.categories(values[::-1])[1]


def test_a_change_in_what_is_missing_is_a_difference(read):
    full = [f"{k * 7 % 40},{k * 11 % 40}" for k in range(40)]
    holes = [row.split(",")[0] + "," if k % 2 else row for k, row in enumerate(full)]
    found = findings.compared(read(column("u,v", full), column("u,v", holes)), permutations=99)
    assert found.differs and found.column_scores[1] > 1 > found.column_scores[0]
    assert found.column_partners[1] == -1


def test_groups_headerless_files_totals_and_twins(read, caplog):
    pair = read("who,v\nAl,1\nAl,2\n", "who,v\n Bo,3\n", group="who")
    assert pair.groups == (["Al", "Al"], ["Bo"]) and pair.points.shape == (3, 1)
    bare = read("1 1 2\n3 4 5", "6 7 8\n9 9 9", (".txt",) * 2, separator=" ", no_header=True)
    assert bare.points.tolist() == [[1, 1, 2], [3, 4, 5], [6, 7, 8], [9, 9, 9]]
    assert not caplog.text
    twins = findings.compared(read("v\nYes\nｙｅｓ\nyes\nTotal:"))
    assert "line 5 looks like a row of totals" in caplog.text
    assert "differ only in case or punctuation count apart: v." in str(twins)


def test_arrays_may_have_any_shape_and_gaps(read):
    a = np.array([[[1, NAN], [2, NAN]], [[3, NAN], [NAN, NAN]]], dtype=np.float32)
    pair = read(a, a[:1] + 4, (".npy", ".npz"), same_unit=True)
    assert pair.points.tolist() == [[1, 2, 0], [3, 4, 1], [5, 6, 0]] and not pair.standardise
    assert [*pair.left_out] == ["column 1", "column 3"]


ARRAYS = {"suffixes": (".npy", ".npy")}


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        ("u\n1", "v\n1", {}, "No column can be compared: 'u' is only in A; 'v' is only in B"),
        ("1,2\n3,4", "1,5\n6,7", {}, "--no-header"),
        ("u,,w\n1,2,3", None, {}, "column 2 has no name"),
        ("u,v\nr1,1,2\nr2,3,4", None, {}, "line 2: 3 cells under a header of 2"),
        ("v\n1,5\n2,5", None, {}, "line 2: 2 cells under a header of 1"),
        ("u,u\n1,2", None, {}, "several columns named 'u'"),
        ("u\n1", None, {"ignore": ["w"]}, "no column 'w'.*Set --ignore"),
        ("u,w\n1,2", "u\n1", {"columns": ["w"]}, "b.csv has no column 'w'"),
        ("u,g\n1,a\n2,", None, {"group": "g"}, "line 3: the group, 'g', is empty"),
        ("u\n1", None, {"encoder": "any"}, "--encoder does not apply to a table"),
        ("u\n1", np.ones(2), {"suffixes": (".csv", ".npy")}, "a table, and .* an array"),
        (np.ones((2, 2)), np.ones((2, 3)), ARRAYS, r"shapes \(2, 2\) and \(2, 3\)"),
        (np.array([{}]), None, ARRAYS, "holds Python objects"),
        (np.array(["a"]), None, ARRAYS, "holds <U1"),
        (np.array([1, np.inf]), None, ARRAYS, "row 1: a value is infinite"),
        (np.array([NAN]), None, ARRAYS, "only NaN"),
        ("u\n1", None, ARRAYS, "cannot be read"),
    ],
)
def test_the_cause_is_named(read, a, b, options, message):
    with pytest.raises(UserError, match=message):
        read(a, b, **options)


def test_a_nameless_column_of_typed_zeros_is_not_dropped(tmp_path):
    rows = pd.DataFrame([[1, 0, 2], [3, 0, 4], [5, 0, 6]], columns=["u", "", "w"])
    rows.to_excel(path := tmp_path / "a.xlsx", index=False)
    with pytest.raises(UserError, match="column 2 has no name"):
        reading.read([path, path], Options())
