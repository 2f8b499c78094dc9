"""Whatever the names, values and format, nothing is lost and no large change is hidden."""

import json

import numpy as np
import pandas as pd
import pytest

from mrd._core.errors import UserError
from mrd.comparison import frames
from mrd.comparison.procedure import Procedure
from mrd.tables import reading
from mrd.tables.spelling import as_text
from mrd.tables.table import TableOptions

NAMES = (
    "total|time|id|user_id|steps/day|response_time|date|year|name|code|# of items|x (µm)|a,b|a;b|"
    'mean|No.|patient|device|created_at|index|t|zip|say "hi"|income_household|2024|row'
)
NAMES = NAMES.split("|")
WORDS = [
    ["AA", "Aa", "aa"],
    ["N", "F", "M"],
    ["None", "Unknown", "Minor"],
    ["Total", "Cholesterol total", "Sum", "average"],
    ["Market 11", "Market 12", "Market 13"],
    ["'Yes' or 'no'", 'a "b"', "c, d", "e;f", "g\th", "two\nlines", "# tag", "é"],
    [f"The request to service {k} failed after three retries" for k in range(25)],
    ["1.1", "1.10", "01", "1", "x", "y", "z"],
    ["+", "-", "?"],
]


def column(random, rows, change=0):
    """Numbers of any size, whole or sorted; or words, of which the first gains with `change`."""
    if random.random() < 0.4:
        words = np.array(WORDS[random.integers(len(WORDS))], object)
        values = random.choice(words, rows)
        return np.where(random.random(rows) < 0.8 * change, words[0], values)
    centre = random.choice([0, 40, 2000, 45_000, 3e5, 1.7e9, 2e7])
    spread = max(1, centre * random.choice([0.01, 0.2]))
    values = random.normal(centre + 8 * spread * change, spread, rows).round(
        random.choice([0, 2, 3])
    )
    values = np.sort(values) if random.random() < 0.3 else values
    return values if (values % 1).any() else values.astype(int)


def ordinary(seed, rows):
    random = np.random.default_rng(seed)
    names = random.choice(NAMES, random.integers(2, 6), replace=False)
    return pd.DataFrame({name: column(random, rows) for name in names})


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "crlf.csv": lambda frame, path: frame.to_csv(path, index=False, lineterminator="\r\n"),
    "quoted.csv": lambda frame, path: frame.to_csv(path, index=False, quoting=1),
    "semicolons.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "tsv.gz": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "lists.json": lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"))),
}
for shape in ("records", "columns", "index", "split"):
    WRITERS[f"{shape}.json"] = lambda frame, path, shape=shape: frame.to_json(path, orient=shape)
WRITERS["table.json"] = lambda frame, path: frame.to_json(path, orient="table", index=False)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_frame_keeps_its_rows_and_values(tmp_path, suffix):
    for seed in range(40):
        frame = ordinary(seed, rows=8 + seed)
        WRITERS[suffix](frame, path := tmp_path / f"a.{suffix}")
        found = reading.read(path, TableOptions()).frame
        assert [*found] == [*frame] and len(found) == len(frame), seed
        for k in range(frame.shape[1]):
            codes = (pd.factorize(as_text(one.iloc[:, k]))[0].tolist() for one in (frame, found))
            assert next(codes) == next(codes), (seed, k)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_large_change_in_any_column_is_never_no_difference(tmp_path, suffix):
    verdicts = []
    for seed in range(150):
        tables = []
        for change in (0, 1):
            # Both samples draw the same kind of column, and the other column has its own seed.
            changed = column(np.random.default_rng(seed), 120, change)[60 * change :][:60]
            other = np.random.default_rng([seed, change]).normal(size=60)
            frame = pd.DataFrame({NAMES[seed % len(NAMES)]: changed, "other": other})
            WRITERS[suffix](frame, path := tmp_path / f"{change}.{suffix}")
            tables.append(reading.read(path, TableOptions()))
        try:
            verdicts.append(
                Procedure(permutations=99).compare(*frames.matched(tables), str).verdict
            )
        except UserError as error:
            assert repr(NAMES[seed % len(NAMES)]) in str(error)
            verdicts.append("asked")
        # Under these names, numbers near 1.7e9 are Unix times by any reading.
        is_a_time = frame.columns[0] in ("date", "created_at") and (
            changed.dtype != object and 1e9 < changed.mean() < 2e9
        )
        assert verdicts[-1] != "no difference" or is_a_time, seed
    assert verdicts.count("differ") > 120
