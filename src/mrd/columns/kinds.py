"""Whether a column is a number, a category, a time, an identifier or text, and why."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mrd.columns import names, numbers, serials, spelling, times
from mrd.columns.column import Column
from mrd.columns.table import Hints, Part, first_nested

TRUE = {"true", "yes", "y", "t", "on", "ja", "wahr", "oui", "vrai", "sí", "si", "1"}
FALSE = {"false", "no", "n", "f", "off", "nein", "falsch", "non", "faux", "0"}
TRUTH = ("false", "true")
FEW_VALUES = 20  # A column with no more than these is a category, whatever they are.
MIXED = "holds a few numbers and words"
DATES, WHEN, SERIAL = OF_LABELS = "holds dates", "says when the row was written", "numbers the rows"


def typed(name: str, parts: Sequence[Part], hints: Hints, is_named: bool = False) -> Column:
    """The samples' parts are typed together. A column that the user named is no identifier."""
    if any(first_nested(part.cells) is not None for part in parts):
        rows = sum(len(part.cells) for part in parts)
        return Column(name, "text", "holds lists or objects", np.zeros(rows))
    is_stated = spelling.key(name) in map(spelling.key, hints.categorical)
    has_categories = all(part.cells.dtype == "category" for part in parts)
    parts = [Part(table, spelling.cleaned(cells, hints.missing)) for table, cells in parts]
    is_filled = np.concatenate([part.cells.notna() for part in parts])
    if not is_filled.any():
        return Column(name, "text", "is empty", np.full(len(is_filled), np.nan))
    if is_stated or has_categories or (names.is_a_code(name) and not is_named):
        return _of_words(name, parts, is_named or is_stated)
    column = measured(name, parts, hints, is_named)
    is_stray = is_filled & ~np.isfinite(column.values)
    if column.kind == "time" and not is_named:
        return column
    if not is_stray.any():
        return column if is_named else _unless_a_label(column, parts)
    strays = [*zip(parts, _split(is_stray, parts), strict=True)]
    shares = [stray.sum() / count for part, stray in strays if (count := part.cells.count())]
    words = _of_words(name, parts, is_named)
    # If one sample has numbers, the other's cells may be numbers in a spelling that is unknown.
    if (np.mean(shares) > 0.5 and min(shares) > 0.1) or names.is_an_id(name):
        return words
    if np.nanmax(words.values) < FEW_VALUES and column.kind != "time":
        return words if words.levels == TRUTH else words._replace(reason=MIXED)
    part, stray = next((part, stray) for part, stray in strays if stray.any())
    among = f"amounts in {column.unit}" if column.unit else "numbers"
    if column.kind == "time":
        among = "dates"
    raise part.error(int(stray.argmax()), f" among {among}. Mend or remove it. {hints.remedy}")


def _split(values: np.ndarray, parts: Sequence[Part]) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(part.cells) for part in parts])[:-1])


def measured(name: str, parts: Sequence[Part], hints: Hints, is_named: bool) -> Column:
    """The column as numbers, durations or dates, whichever reads most of its cells."""
    values, unit = numbers.read(parts, hints)
    if (read := np.isfinite(values).sum()) < sum(part.cells.count() for part in parts):
        if any(times.are_dates(part.cells) for part in parts):
            return Column(name, "time", DATES, times.dates(parts, hints, is_named))
        spans = times.durations(pd.concat([spelling.as_text(part.cells) for part in parts]))
        if np.isfinite(spans).sum() > read:
            return Column(name, "number", "holds durations or clock times", spans, unit="s")
    reason = f"holds amounts in {unit}" if unit else "holds numbers"
    return Column(name, "number", reason, values, unit=unit)


def _unless_a_label(column: Column, parts: Sequence[Part]) -> Column:
    """Numbers that say which row it is, or when it was written, are no measurement."""
    sides = [side[~np.isnan(side)] for side in _split(column.values, parts)]
    if min(map(len, sides)) < serials.FEWEST_ROWS:
        return column
    if serials.tell_the_time(column.name, sides):
        return column._replace(kind="time", reason=WHEN)
    if np.nansum(column.values % 1):
        return column
    if serials.count_the_rows(column.name, sides):
        return column._replace(kind="identifier", reason=SERIAL)
    is_padded = any(
        spelling.as_text(part.cells.head(200)).str.match(r"0\d+$").any() for part in parts
    )
    is_an_id = names.is_an_id(column.name) and serials.are_apart(sides)
    if is_padded or is_an_id or names.is_a_subject(column.name):
        return _of_words(column.name, parts)
    return column


def _of_words(name: str, parts: Sequence[Part], is_named: bool = False) -> Column:
    codes, levels = spelling.numbered(pd.concat([spelling.as_text(part.cells) for part in parts]))
    if len(levels) <= FEW_VALUES and {*map(spelling.value_key, levels)} <= TRUE | FALSE:
        truths = {place: spelling.value_key(level) in TRUE for place, level in enumerate(levels)}
        values = pd.Series(codes).map(truths).to_numpy(float)
        return Column(name, "category", "holds truth values", values, TRUTH)
    some = levels[:: max(1, len(levels) // 200)]
    sides = [side[~np.isnan(side)] for side in _split(codes, parts)]
    distinct = sum(len(np.unique(side)) for side in sides)
    if not is_named:
        if names.is_a_period(name) and distinct == len(levels) and len(parts) > 1:
            return Column(name, "time", WHEN, codes)
        if len(levels) > FEW_VALUES and np.mean([len(level.split()) for level in some]) > 5:
            return Column(name, "text", "holds free text", codes)
        if len(levels) > FEW_VALUES / 2 and distinct > 0.8 * sum(map(len, sides)):
            return Column(name, "identifier", "has another value in nearly every row", codes)
        if all("@" in level for level in some):
            return Column(name, "identifier", "holds addresses", codes)
    return Column(name, "category", "holds values that repeat", codes, tuple(levels))
