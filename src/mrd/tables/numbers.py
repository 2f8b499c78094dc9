"""Numbers as people write them: with a decimal comma, thousands, a currency or a unit."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mrd.tables.spelling import as_text
from mrd.tables.table import MARKS, Part, Table

# Thousands stand in threes, or in India in twos before the last three, and never before a power.
_POWER = r"([eE][-+]?\d+)?"
_FIGURES = {
    ".": rf"(\d+\.?\d*|\.\d+){_POWER}|[1-9]\d?\d?([, '’]\d\d\d?)*[, '’]\d\d\d(\.\d*)?",
    ",": rf"\d+|\d*,\d+{_POWER}|[1-9]\d?\d?([. '’]\d\d\d)+(,\d*)?",
}
# This cuts a cell into the text before its figure, and the text after it.
_AROUND = re.compile(
    rf"(?as)(?P<before>\D*[a-z]\.|\D*?)({'|'.join(_FIGURES.values())})(?![.,'’ ]?\d)(?P<after>.*)"
)
_SURE_POINT = r"\.(\d?\d?$|\d{4}|\d*[eE])|(^|[-+])0?\.|\d{4}\."  # This point is surely decimal.
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|kr\.?|zł|R[sp]\.?|Fr\.?|USD|EUR|GBP|JPY|CHF|INR"
_FRAME = re.compile(
    rf"([-+(]?) ?({_CURRENCY}|[A-Z]{{3}}(?= ))? ?([-+(]?)#( ?)"
    r"((?:[^\W\d_]|[%‰°+\"'$€£¥₹₩₽₺])(?:[^\d_*)@]|/100){0,20}?[23]?)?([-)]?)[*†]*"
)
_ALIASES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "bn": 1e9, "B": 1e9}
# These have one meaning in use. kB may be 1,000 bytes or 1,024, and gr a gram or a grain.
_UNIT = (
    r"[kcdmμ]?(g|m|s|l|L|mol|V)|[kMGmh]?(Hz|Wh?|Pa|J)|mA|ns|lbs?|oz|in|ft|mi|mph|h|hr|min|°[CF]|"
    r"(sec|second|minute|hour|day|week|year|mile|gram)|m?bar|psi|mmHg"
)
_CONVERTIBLE = re.compile(rf"({_UNIT})(/({_UNIT}))?")
MOST_FRAMES = 50  # A column has no more ways to write the text around its figures.


class Amounts(NamedTuple):
    point: np.ndarray  # Each cell's value if the decimal mark is a point, or NaN.
    comma: np.ndarray
    frames: np.ndarray  # Each cell's place in `units`.
    units: list[str]

    @property
    def mark(self) -> str | None:
        """The decimal mark, if some cells read with it only, and none with the other only."""
        no_point, no_comma = np.isnan(self.point), np.isnan(self.comma)
        shown = (no_comma > no_point).any(), (no_point > no_comma).any()
        return {(True, False): ".", (False, True): ","}.get(shown)


def floats(cells: pd.Series) -> np.ndarray:
    return cells.array.astype(pd.Float64Dtype()).to_numpy(float, na_value=np.nan)


def plain(cells: pd.Series) -> np.ndarray | None:
    """The cells as numbers, if they are stored as such or all written as programs write them."""
    if cells.dtype.kind in "iuf":
        return floats(cells)
    with suppress(ValueError, TypeError):
        # The first cells are tried alone, since Arrow would go through all before it fails.
        head = [cell for cell in np.asarray(cells.array[:9]) if isinstance(cell, str)]
        pd.to_numeric(np.array(head, object))
        if isinstance(cells.dtype, pd.StringDtype):
            is_sure = any(re.search(_SURE_POINT, cell) for cell in head)
            if is_sure or not cells.str.contains(".", regex=False).any():
                return floats(cells)
    return None


def frame_of(cell: str) -> tuple[str, str, float, str]:
    """The text before and after a cell's figure, its factor or NaN for no amount, and its unit."""
    match = _AROUND.fullmatch(cell)
    before, after = match.group("before", "after") if match else (cell, "")
    if not (match and (match := _FRAME.fullmatch(f"{before}#{after}"))):
        return before, after, np.nan, ""
    opening, currency, sign, space, unit, closing = match.groups("")
    factor = -1.0 if {"-", "("} & {opening, sign, closing} else 1.0  # Brackets mark a loss.
    # 300 K is a temperature, and 512B a size.
    if unit in _MULTIPLES and (currency or unit == "k" or (not space and unit != "B")):
        factor, unit = factor * _MULTIPLES[unit], ""
    unit = unit.removesuffix("s") if len(unit) > 3 and unit.isalpha() else unit
    return before, after, factor, _ALIASES.get(currency, currency) + _ALIASES.get(unit, unit)


def normalised(text: pd.Series) -> pd.Series:
    has_variants = text.str.contains("[^ -~]").any()
    return text.str.normalize("NFKC").str.replace("−", "-") if has_variants else text


def amounts(cells: pd.Series) -> Amounts:
    """A column has few frames, such as $ or kg. All the cells in one frame are read at once."""
    text, frames, units = as_text(cells).str.strip(), np.zeros(len(cells), int), [""]
    if (values := plain(cells if cells.dtype.kind in "iuf" else text)) is not None:
        return Amounts(values, values, frames, units)
    text, both = normalised(text), np.full((2, len(cells)), np.nan)
    left = np.flatnonzero(text.str.contains("[0-9]").fillna(False))
    while len(left) and len(units) < MOST_FRAMES:
        some = text.iloc[left] if len(left) < len(text) else text
        before, after, factor, unit = frame_of(some.iloc[0][:200])
        is_done = np.arange(len(left)) == 0
        for values, (mark, figure) in zip(both, _FIGURES.items(), strict=True):
            pattern = f"{re.escape(before)}({figure}){re.escape(after)}"
            fits = some.str.fullmatch(pattern).to_numpy(bool)
            digits = some[fits].str[len(before) : -len(after) or None]
            for sign in {*".,'’ "} - {mark}:
                digits = digits.str.replace(sign, "")
            values[left[fits]] = factor * floats(digits.str.replace(",", "."))
            is_done |= fits
        frames[left[is_done]], left, units = len(units), left[~is_done], [*units, unit]
    if cells.dtype == object:  # A number that is stored as one has that value under either mark.
        both[1] = np.where([isinstance(cell, str) for cell in cells], both[1], both[0])
    return Amounts(both[0], both[1], frames, units)


def read(parts: Sequence[Part]) -> tuple[np.ndarray, list[str]]:
    """All the samples' cells in one unit, or NaN; and that unit, with those converted to it."""
    sides, values, guesses = [amounts(part.cells) for part in parts], [], []
    for (table, _), side in zip(parts, sides, strict=True):
        mark = side.mark or MARKS.get(str(table.options.decimal))
        guesses.append(((side.point < side.comma) | (side.point > side.comma)) & (not mark))
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        mark = mark or table.mark or ("," if table.separator == ";" else ".")
        first, second = (side.point, side.comma) if mark == "." else (side.comma, side.point)
        values.append(np.where(np.isnan(first), second, first))
    pooled, is_guess = np.concatenate(values), np.concatenate(guesses)
    for part, own, guess in zip(parts, values, guesses, strict=True):
        if guess.any() and not _bear_out(abs(pooled), is_guess, abs(own[guess]), part.table):
            trouble = ", whose mark may be decimal or a thousands separator"
            raise part.error(int(guess.argmax()), trouble, "Set {decimal} to point or comma.")
    names = [*dict.fromkeys(unit for side in sides for unit in side.units)]
    codes = [np.take([*map(names.index, side.units)], side.frames) for side in sides]
    return _in_one_unit(pooled, np.concatenate(codes), np.array(names, object))


def _bear_out(sizes: np.ndarray, is_guess: np.ndarray, guessed: np.ndarray, table: Table) -> bool:
    """Whether the column's other numbers fit a guess, which may be wrong a thousandfold.

    Only unambiguous numbers count: `1.200` in both files does not settle whether it means 1.2.
    """
    has_thousands = guessed.min() >= 1000
    others = sizes[~np.isnan(sizes) & ~(is_guess & ((sizes >= 1000) == has_thousands))]
    if not has_thousands:
        return not len(others) or np.median(others) < 30 * np.median(guessed)
    return bool(table.mark) or (others.max() >= 100 if len(others) else table.separator != ";")


@cache
def _registry() -> Any:
    import pint  # slow to import

    return pint.UnitRegistry()


def _in_one_unit(
    values: np.ndarray, codes: np.ndarray, names: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    counts = np.bincount(codes, ~np.isnan(values), len(names)) * (names != "")
    unit, *others = [names[k] for k in np.argsort(-counts, kind="stable") if counts[k]] or [""]
    bare = values[is_bare := (names == "")[codes] & ~np.isnan(values)]
    if unit == "%" and not others and (not len(bare) or np.median(abs(bare)) <= 1):
        return np.where(is_bare, values, values / 100), [""]
    # A number without a unit takes the column's, if we know that unit. In `50 DR` it means a debit.
    takes_bare = bool(re.fullmatch(f"%|{_CURRENCY}", unit) or _CONVERTIBLE.fullmatch(unit))
    converted = np.where((names == unit)[codes] | (is_bare & takes_bare), values, np.nan)
    used = [unit]
    for name in filter(_CONVERTIBLE.fullmatch, others if _CONVERTIBLE.fullmatch(unit) else ()):
        with suppress(TypeError):  # Pint's error for units of different things is one.
            rows = (names == name)[codes]
            converted[rows] = _registry().convert(values[rows], name, unit)
            used.append(name)
    return converted, used
