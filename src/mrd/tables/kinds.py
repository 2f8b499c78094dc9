"""Whether a column is a number, a category, a time, an identifier or text, and why."""

import os
import re
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mrd.tables import labels, numbers, spelling, times
from mrd.tables.column import Column
from mrd.tables.spelling import key
from mrd.tables.table import Part, Table

_TRUTHS = "false/true no/yes n/y f/t off/on nein/ja falsch/wahr non/oui faux/vrai no/sí no/si 0/1"
TRUTH = ("false", "true")
FEW_VALUES = 20  # A column with no more than these can be a category, whatever they are.
MOST_UNITS = 6  # A column with more endings, such as `12 High Street`, has no units.
NUMBERS, DURATIONS, MIXED = "holds numbers", "holds durations", "holds a few numbers and words"
UNIQUE, FREE_TEXT = "has another value in nearly every row", "holds free text"
STRAY = "Mend it or name it in {missing}, or else name its column in {categorical} or {ignore}."


def of_columns(tables: Sequence[Table], names: Sequence[str], remedy: str = STRAY) -> list[Column]:
    """These columns, typed. Arrow does the work on long ones, so threads share those."""
    named = {*map(key, tables[0].options.columns)}
    parts = [[table.part(name) for table in tables] for name in names]
    threads = min(4, os.cpu_count() or 1) if len(tables[0].frame) >= 10**5 else 1
    # pandas warns of each time zone that it does not know. No thread may set the filter itself.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(threads) as pool:
        are_named = [key(name) in named for name in names]
        return [*pool.map(partial(typed, remedy=remedy), names, parts, are_named)]


def typed(name: str, parts: Sequence[Part], is_named: bool = False, remedy: str = STRAY) -> Column:
    """The samples' parts are typed together. A column that the user named is no identifier."""
    is_stated = key(name) in map(key, parts[0].table.options.categorical)
    dtypes = [part.cells.dtype for part in parts]
    has_categories = all(
        dtype == "category" and len(dtype.categories) <= FEW_VALUES for dtype in dtypes
    )
    if is_stated or has_categories or not (numeric := measured(name, parts, is_named)):
        return _of_words(name, parts, is_named or is_stated, is_stated)
    column, is_stray = numeric
    if column.kind == "time" and not is_named:
        return column
    if not is_stray.any():
        return column if is_named else labels.judged(column, _filled(column.values, parts))
    words = _of_words(name, parts, is_named)
    if 0 < len(words.levels) <= FEW_VALUES and column.kind != "time":
        return words if words.levels == TRUTH else words._replace(reason=MIXED)
    if labels.suggested_by(name) & {"id", "subject"}:  # Some invoices' numbers have a letter.
        return words
    sides = zip(parts, _split(is_stray, parts), strict=True)
    part, stray = next((part, stray) for part, stray in sides if stray.any())
    raise part.error(int(stray.argmax()), column.reason.replace("holds", " among"), remedy)


def _split(values: np.ndarray, parts: Sequence[Part]) -> list[np.ndarray]:
    return np.split(values, [len(part.cells) for part in parts[:-1]])


def _filled(values: np.ndarray, parts: Sequence[Part]) -> list[np.ndarray]:
    return [
        side[~gaps] if (gaps := np.isnan(side)).any() else side for side in _split(values, parts)
    ]


def _stored(cells: pd.Series) -> tuple[str, np.ndarray] | None:
    """What the cells hold, and their values, if their type or a plain spelling leaves no doubt."""
    kind = pd.api.types.infer_dtype(cells) if cells.dtype.kind == "O" else cells.dtype.kind
    if kind in ("M", "datetime", "date"):
        return labels.DATES, times.seconds_of(cells)
    if kind in ("m", "timedelta"):
        return DURATIONS, numbers.floats(pd.to_timedelta(cells).dt.total_seconds())
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return NUMBERS, cells.to_numpy(float, na_value=np.nan)
    return None if (values := numbers.plain(cells)) is None else (NUMBERS, values)


def _spelt_as(cells: pd.Series) -> tuple[Any, int, str]:
    """What most of the different values are, after their share and a rank that breaks ties."""
    some = cells.iloc[:: 1 + len(cells) // 2000].dropna().unique()
    some = numbers.normalised(pd.Series(some[:: 1 + len(some) // 40]).str[:80]).tolist() or [" "]
    units = [unit for *_, factor, unit in map(numbers.frame_of, some) if not np.isnan(factor)]
    return max(
        (np.mean([bool(times.DATE.fullmatch(cell)) for cell in some]), 3, labels.DATES),
        # 5m alone is a length, and beside 3h a duration.
        (np.isfinite(times.durations(some)).mean(), 2 * (len({*units}) > 1), DURATIONS),
        (len(units) / len(some) * (len({*units}) <= MOST_UNITS), 1, NUMBERS),
    )


def measured(name: str, parts: Sequence[Part], is_named: bool) -> tuple[Column, np.ndarray] | None:
    """The column as numbers, durations or dates, and the cells that do not fit; None for words."""
    missing, units = parts[0].table.options.missing, [""]
    stored = [read for part in parts if not missing and (read := _stored(part.cells))]
    if len(stored) == len(parts) and stored[0][0] == (reason := stored[-1][0]):
        values = np.concatenate([side for _, side in stored]) if stored[1:] else stored[0][1]
        is_stray = np.isinf(values)
    else:
        texts = [spelling.trimmed(part.cells, spelling.GAPS, missing) for part in parts]
        share, _, reason = max(map(_spelt_as, texts))
        if share <= 0.5:
            return None
        pairs = zip(parts, texts, strict=True)
        if reason == NUMBERS:
            values, units = numbers.read([Part(a, b.where(text.notna())) for (a, b), text in pairs])
        elif reason == DURATIONS:
            codes, distinct = pd.factorize(pd.concat(texts))
            values = np.append(times.durations(distinct), np.nan)[codes]
        else:
            values = times.dates([Part(part.table, text) for part, text in pairs], is_named)
        is_stray = pd.concat(texts).notna().to_numpy() & ~np.isfinite(values)
    if units[0]:
        reason = ", converted from ".join([f"holds amounts in {units[0]}", *units[1:]])
    unit = "s" if reason == DURATIONS else units[0]
    column = Column(name, "time" if reason == labels.DATES else "number", reason, values, (), unit)
    # Dates such as 2026-W01 stay dates, though pandas cannot say when they are.
    return None if np.isnan(values).all() and column.kind != "time" else (column, is_stray)


def _truths(cells: pd.Series) -> dict[str, int]:
    """Each spelling's truth, if the cells keep to one pair. A lone letter may mean anything."""
    spelt = {*map(spelling.value_key, cells.dropna().unique())} - {""}
    pairs = [pair for words in _TRUTHS.split() if spelt <= {*(pair := words.split("/"))}]
    is_a_letter = re.fullmatch("[a-z]", "".join(spelt))
    return {pairs[0][0]: 0, pairs[0][1]: 1} if pairs and not is_a_letter else {}


def _word_count(cell: str) -> int:
    """Numbers do not count, so that a printed array is no sentence."""
    return sum(word[0].isalpha() for word in cell.split())


def _of_words(name: str, parts: Sequence[Part], is_named: bool, is_stated: bool = False) -> Column:
    missing = parts[0].table.options.missing
    cells = [spelling.trimmed(part.cells, spelling.NO_VALUE, missing) for part in parts]
    codes, distinct = pd.factorize(pd.concat(cells))
    values, some = np.where(codes < 0, np.nan, codes), [*distinct[:: 1 + len(distinct) // 50]]
    if not any(map(spelling.value_key, some)):
        return Column(name, "text", "is empty", values * np.nan)
    is_personal = "subject" in labels.suggested_by(name) or all("@" in cell for cell in some)
    sides = _filled(values, parts)
    is_varied = len(distinct) > FEW_VALUES / 2 and not labels.one_takes_over(sides)
    is_unique = is_varied and sum(map(len, map(np.unique, sides))) > 0.8 * sum(map(len, sides))
    is_prose = is_unique and np.mean([*map(_word_count, some)]) > 5
    hides = False
    if is_unique and not (is_prose or is_personal):
        hides = labels.look_unlike(name, [side.dropna().array for side in cells])
    if is_prose and not is_named:
        return Column(name, "text", FREE_TEXT, values)
    if is_unique and not is_named:
        return Column(name, "identifier", UNIQUE, values, hides_a_change=hides)
    if is_varied and is_personal and not is_named:
        return Column(name, "identifier", labels.PEOPLE, values)
    # Where one file has `None` and the other empty cells, `None` may be a gap or a real category.
    for k, part in enumerate(() if is_stated else parts):
        if cells[k - 1].hasnans > cells[k].hasnans:
            own, other = (cells[j].str.lower().isin(spelling.WORDS) for j in (k, k - 1))
            if own.any() > other.any():
                remedy = "If it is a gap, name it in {missing}, or else set {categorical}."
                raise part.error(int(own.argmax()), ", where the other sample has gaps", remedy)
    if len(distinct) < FEW_VALUES and all(truths := [*map(_truths, cells)]):
        truth = pd.Series(distinct).map(spelling.value_key).map(truths[0] | truths[-1])
        return Column(
            name, "category", "holds truth values", np.append(truth, np.nan)[codes], TRUTH
        )
    values, levels = spelling.numbered(cells)
    may_be = "" if is_named else labels.suspected(name, _filled(values, parts))
    if is_personal and not is_named:  # What may name people is not shown.
        levels, may_be = [f"value {k + 1}" for k in range(len(levels))], "an id"
    reason = UNIQUE if is_unique else "holds values that repeat"
    return Column(name, "category", reason, values, tuple(levels), "", may_be, hides)
