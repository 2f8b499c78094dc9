"""Dates, timestamps and durations, as seconds."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mrd.columns.spelling import as_text
from mrd.columns.table import Hints, Part

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY, _YEAR = r"\d\d?(st|nd|rd|th)?", r"(1[6-9]|2[01])\d\d"
_FORMS = (
    rf"{_YEAR}[-/.年] ?\d\d?[-/.月] ?\d\d?日?",  # 2026-01-31
    rf"\d\d?[-/.] ?\d\d?[-/.] ?{_YEAR}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d",  # 31/01/26
    rf"{_YEAR}[-/][01]?\d|[01]?\d[-/]{_YEAR}|{_YEAR}-?[QW]\d\d?|Q\d[- ]{_YEAR}",  # 2026-01, Q1 2026
    rf"{_DAY}[-./ ]*[^\W\d_]{{3,9}}[-.,/ ]*(\d\d|{_YEAR})|{_DAY}[-. ]+{_MONTH}",  # 31 Jan 2026
    rf"{_MONTH}[-./ ]+({_DAY}[-,/ ]+)?([\d:]{{8}} )?(\d\d|{_YEAR})",  # Jan 31, 2026
    r"\d{8}(?=T)",  # 20260131T1200
)
# A weekday may stand before the date, and a time of day after it.
_DATE = re.compile(rf"([a-z]{{3,9}},? )?({'|'.join(_FORMS)})(,?( at)?[ T]+\d.*|Z)?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)? ?([ap]m)?")
_SPAN = r"(\d+(?:\.\d+)?) ?(ms|w|d|h|m|s)(?:eeks?|ays?|(?:ou)?rs?|in(?:ute)?s?|ec(?:ond)?s?)?,? ?t?"
_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}


def are_dates(cells: pd.Series) -> bool:
    some = cells.dropna()
    some = some.iloc[:: max(1, len(some) // 200)]
    return sum(bool(_DATE.fullmatch(str(cell))) for cell in some) >= 0.75 * len(some) > 0


def dates(parts: Sequence[Part], hints: Hints, must_be_sure: bool) -> np.ndarray:
    """Since 1970, or NaN. One sample may show whether the other has the day or the month first."""
    sides = [pd.factorize(as_text(part.cells)) for part in parts]
    orders = [{*map(_order, distinct)} for _, distinct in sides]
    found = []
    for part, (codes, distinct), own in zip(parts, sides, orders, strict=True):
        unclear, everyones = {"", "either"}, set().union(*orders)
        shown = (own - unclear) or ({hints.dates} - {None}) or (everyones - unclear)
        if must_be_sure and "either" in own and len(shown) != 1:
            index = [*map(_order, as_text(part.cells).fillna(""))].index("either")
            option = hints.option.format("dates")
            raise part.error(
                index, f", which is unclear. Set {option} to day-first or month-first."
            )
        with warnings.catch_warnings(action="ignore"):
            is_day_first = shown == {"day-first"} and own != {""}
            times = pd.to_datetime(distinct, "coerce", is_day_first, utc=True, format="mixed")
        seconds = (times - pd.Timestamp(0, tz="UTC").as_unit("s")).total_seconds()
        # A spreadsheet that has lost a date's format shows its days since 1900.
        days = pd.to_numeric(
            distinct.where(distinct.str.fullmatch(r"\d{5}(\.\d+)?")), errors="coerce"
        )
        seconds = np.where(
            days.isna(), seconds, (days.to_numpy(float, na_value=0) - 25_569) * 86_400
        )
        found.append(np.append(seconds, np.nan)[codes])
    return np.concatenate(found)


def _order(cell: str) -> str:
    if not (found := re.match(r"(\d\d?)([-/.]) ?(\d\d?)\2", cell)):
        return ""
    if int(found[1]) > 12 or found[2] == ".":
        return "day-first"
    return "month-first" if int(found[3]) > 12 else "either"


def durations(cells: pd.Series) -> np.ndarray:
    """Cells such as 1:02:03, 9:30 pm, 1h 30m and PT90M; NaN for any other."""
    codes, distinct = pd.factorize(cells.astype("string").str.lower())
    clocks = [_CLOCK.fullmatch(cell) for cell in distinct]

    def seconds(cell: str, clock: re.Match[str] | None) -> float:
        if clock is None:
            spans = re.findall(_SPAN, cell) if re.fullmatch(f"(pt?)?({_SPAN})+", cell) else ()
            return sum(float(count) * _SECONDS[unit] for count, unit in spans) if spans else np.nan
        days, first, second, third, fraction, half = clock.groups("0")
        lead = int(first) if half == "0" else int(first) % 12 + 12 * (half == "pm")
        whole = 60 * lead + int(second)
        if clock[4] or clock[6]:
            whole = 60 * whole + int(third)
        return 86_400 * int(days) + whole + float(fraction.replace(",", "."))

    values = np.array([*map(seconds, distinct, clocks), np.nan])
    # 1:30 is a minute and a half, unless the other spellings beside it are nearer to 90 minutes.
    is_short = np.array([bool(clock and not (clock[4] or clock[6])) for clock in [*clocks, None]])
    short, others = values[is_short], values[~is_short & ~np.isnan(values)]
    if len(short) and len(others) and short.max() < 24 * 60:
        values[is_short] *= 60 if np.median(others) > np.sqrt(60) * np.median(short) else 1
    return values[codes]
