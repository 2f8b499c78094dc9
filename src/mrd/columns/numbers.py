"""Numbers as people write them: with a decimal comma, thousands, a currency or a unit."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from mrd.columns.table import MARKS, Hints, Part, Table

_CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|kr\.?|zł|Rs\.?|Fr\.?|"
    "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR|KRW|SGD|HKD"
)
_FIGURE = r"(?P<sign>[-+(]?)(?P<digits>[.,]?\d(?:[.,'’ ]?\d)*\.?)(?P<power>[eE][-+]?\d+)? ?"
_AMOUNT = re.compile(
    rf"(?P<opening>[-+(]?) ?(?P<currency>{_CURRENCY})? ?{_FIGURE}"
    r"(?P<unit>(?:[^\W\d_]|[%‰°+\"'$€£¥₹₩₽₺])(?:[^\W\d_]|[./$·^]){0,11}[23]?)?(?P<closing>[-)]?)"
)
# Unlike a code, a number with a fraction is an amount, whatever short text stands around it.
_FRACTION = re.compile(
    rf"(?P<opening>)(?P<currency>[^\w\s+(.,-]{{1,2}}|[A-Za-z]{{2,3}})? ?"
    rf"(?=[-+]?[\d.,]*[.,]\d){_FIGURE}"
    r"(?P<unit>[^\d_.,-].{0,19})?(?P<closing>)"
)
_WITH_WORDS = re.compile(
    rf"(?P<opening>)(?P<currency>){_FIGURE}(?<= )(?P<unit>[a-z].{{0,19}})(?P<closing>)"
)
# Thousands stand in threes, or in India in twos before the last three.
_DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other} '’]\d\d\d?)*[{other} '’]\d{{3}})(\{mark}\d*)?")
    for mark, other in (".,", ",.")
}
_CODES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9}
MOST_UNITS = 6

Amount = tuple[float, float, str]  # Its value with a decimal point, with a comma, and its unit.


def amount(cell: str) -> Amount:
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    found = _AMOUNT.fullmatch(cell) or _FRACTION.fullmatch(cell) or _WITH_WORDS.fullmatch(cell)
    if not found:
        return np.nan, np.nan, ""
    opening, currency, sign, digits, power, unit, closing = found.groups("")
    factor = -1.0 if {"-", "("} & {opening, sign, closing} else 1.0  # Brackets mark a loss.
    if unit == "k" or (currency and unit in _MULTIPLES):
        factor, unit = factor * _MULTIPLES[unit], ""
    point, comma = (
        factor * float(re.sub(rf"[^\d{mark}]", "", digits).replace(mark, ".") + power)
        if _DIGITS[mark].fullmatch(digits)
        else np.nan
        for mark in ".,"
    )
    if power and "," not in digits:  # Programs write powers, and never with thousands.
        comma = np.nan
    return point, comma, _CODES.get(currency, currency) + _CODES.get(unit, unit)


def _amounts(cells: pd.Series) -> pd.DataFrame:
    """Each cell's `amount`. Plain numbers, whose point cannot be between thousands, go at once."""
    is_plain = cells.dtype.kind in "iuf" or (
        cells.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?").all()
        and (
            cells.head(1000).str.contains(r"\.(?:\d\d?|\d{4,})$").any()
            or not cells.str.contains(".", regex=False).any()
        )
    )
    if is_plain:
        values = cells.astype("Float64").to_numpy(float, na_value=np.nan)
        return pd.DataFrame({".": values, ",": values, "unit": ""})
    codes, distinct = pd.factorize(cells)
    return pd.DataFrame([*map(amount, [*distinct, ""])], columns=[".", ",", "unit"]).iloc[codes]


def _shown_mark(amounts: pd.DataFrame) -> str | None:
    """The decimal mark, if some of these cells read with one only, and none with the other only."""
    marks = [a for a, b in (".,", ",.") if (amounts[a].notna() & amounts[b].isna()).any()]
    return marks[0] if len(marks) == 1 else None


def _tables_mark(table: Table) -> str | None:
    cells = [cell.strip() for cell in table.frame.head(100).to_numpy().flat if type(cell) is str]
    return _shown_mark(pd.DataFrame(map(amount, cells), columns=[".", ",", "unit"]))


def read(parts: Sequence[Part], hints: Hints) -> tuple[np.ndarray, str]:
    """All the samples' cells in one unit, and that unit. A cell that is no number is NaN."""
    sides = [_amounts(part.cells) for part in parts]
    shown = [_shown_mark(side) or MARKS.get(str(hints.decimal)) for side in sides]
    doubts = [(abs(side["."] - side[","]) > 0).to_numpy() for side in sides]
    values = []
    for part, side, mark, doubt in zip(parts, sides, shown, doubts, strict=True):
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        usual = "," if part.table.separator == ";" else "."
        mark = mark or (doubt.any() and _tables_mark(part.table)) or usual
        values.append(side[mark].fillna(side["," if mark == "." else "."]).to_numpy())
    pooled = np.concatenate(values)
    is_mostly_read = 2 * np.isfinite(pooled).sum() >= sum(part.cells.count() for part in parts)
    sure = pooled[~np.concatenate(doubts)]
    for k, part in enumerate(parts):
        if is_mostly_read and not shown[k] and doubts[k].any():
            guessed = abs(values[k][doubts[k]])
            # A guess of thousands is not borne out by the same guess in the other sample.
            others = (
                np.concatenate([sure, *values[:k], *values[k + 1 :]])
                if guessed.min() < 1000
                else sure
            )
            if not _fit_in(guessed, abs(others[np.isfinite(others)]), part.table):
                raise part.error(
                    int(doubts[k].argmax()),
                    ", whose mark may be decimal or a thousands separator. Set "
                    f"{hints.option.format('decimal')} to point or comma.",
                )
    return _in_one_unit(pooled, pd.concat([side["unit"] for side in sides], ignore_index=True))


def _fit_in(guessed: np.ndarray, others: np.ndarray, table: Table) -> bool:
    """Whether the column's other numbers bear out a guess, which may be wrong a thousandfold."""
    if guessed.min() < 1000:  # The mark was taken for a decimal one.
        return not len(others) or np.median(others) < 30 * np.median(guessed)
    is_expected = bool(_tables_mark(table)) or (table.separator != ";" and not len(others))
    return is_expected or others.max(initial=0) >= 100


def _in_one_unit(values: np.ndarray, units: pd.Series) -> tuple[np.ndarray, str]:
    """In the commonest unit. A value whose unit cannot be converted to that becomes NaN."""
    is_bare = (units == "").to_numpy() & np.isfinite(values)
    names = [*units[units != ""].value_counts().index]
    if not names:
        return values, ""
    if names == ["%"]:  # Bare numbers beside them are shares or percentages, as their size shows.
        are_shares = not is_bare.any() or np.median(abs(values[is_bare])) <= 1
        return (np.where(is_bare, values, values / 100), "") if are_shares else (values, "%")
    # 1.2K beside 950 is a multiple, and 300 K beside 290 a unit.
    has_larger = values[is_bare].max(initial=0) > 10 * np.median(values[(units != "").to_numpy()])
    if {*names} <= {*_MULTIPLES} and (names[1:] or has_larger):
        return values * units.map(_MULTIPLES).fillna(1).to_numpy(float), ""
    if len({re.sub(r"(?<=\w\w)s?\.?$", "", name.casefold()) for name in names}) == 1:
        return values, names[0]
    import pint  # slow to import

    converted = np.where(units == names[0], values, np.nan)
    for name in names[1:MOST_UNITS]:
        rows, pair = (
            (units == name).to_numpy(),
            [one.replace("KB", "kB") for one in (name, names[0])],
        )
        if all(re.fullmatch(r"\D+\d?", one) for one in pair):  # Pint would work out any power.
            with suppress(Exception):  # Its parser has no common base for its errors.
                converted[rows] = pint.get_application_registry().convert(values[rows], *pair)
    return converted, names[0]
