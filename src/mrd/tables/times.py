"""Dates, timestamps and durations, as seconds."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mrd.tables.table import Part

_MONTHS = "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
MONTH = rf"({_MONTHS}|oct(ober)?|(nov|dec)(ember)?)"
_DAY, _YEAR = r"\d\d?(st|nd|rd|th)?", r"(1[6-9]|2[01])\d\d"
_FORMS = (
    rf"{_YEAR}[-/.年] ?\d\d?[-/.月] ?\d\d?日?|\d{{8}}(?=T)",  # 2026-01-31, 20260131T1200
    rf"\d\d?[-/.] ?\d\d?[-/.] ?{_YEAR}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d",  # 31/01/26
    rf"{_YEAR}[-/][01]?\d|[01]?\d[-/]{_YEAR}|{_YEAR}-?[QW]\d\d?|Q\d[- ]{_YEAR}",  # 2026-01, Q1 2026
    rf"{_DAY}[-./ ]*([^-.,/ 0-9]{{3,9}}[-.,/ ]*{_YEAR}|{MONTH}([-.,/ ]*\d\d)?)",  # 31 Jan 2026
    rf"{MONTH}[-./ ]+({_DAY}[-,/ ]+)?([\d:]{{8}} )?(\d\d|{_YEAR})",  # Jan 31, 2026
)
# A weekday may stand before the date, and a time of day after it.
_WEEKDAY = "((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DATE = re.compile(rf"(?i){_WEEKDAY}({'|'.join(_FORMS)})(,?( at)?[ T]+\d.*|Z)?")
_ORDERS = {
    "day-first": r"(1[3-9]|[23]\d)[-/]|\d\d?\.",
    "month-first": r"\d\d?[-/] ?(1[3-9]|[23]\d)",
}
_DAY_AND_MONTH = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?"
_CLOCK = re.compile(
    r"(?:(-?\d+) days?,? )?([-+]?)(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)? ?([ap]m)?"
)
_SPAN = r"(\d+(?:\.\d+)?) ?(ms|w|d|h|m|s)(?:eeks?|ays?|(?:ou)?rs?|in(?:ute)?s?|ec(?:ond)?s?)?,? ?t?"
_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
CENTURY = 36_525 * 86_400


def seconds_of(times: pd.Series) -> np.ndarray:
    """Since 1970, with NaN for a gap."""
    times = pd.to_datetime(times, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def dates(parts: Sequence[Part], must_be_sure: bool) -> np.ndarray:
    """Text as dates, or NaN. One sample may show whether the other has the day first."""
    sides = [pd.factorize(part.cells.fillna("")) for part in parts]
    orders = [
        {name for name in _ORDERS if texts.str.match(_ORDERS[name]).any()} for _, texts in sides
    ]
    seconds, is_short = [], []
    for part, (codes, text), own in zip(parts, sides, orders, strict=True):
        shown = own or ({part.table.options.dates} - {None}) or set().union(*orders)
        is_unclear = np.array(text.str.match(_DAY_AND_MONTH), bool)[codes]
        if must_be_sure and len(shown) != 1 and is_unclear.any():
            remedy = "Set {dates} to day-first or month-first."
            raise part.error(int(is_unclear.argmax()), ", which is unclear", remedy)
        is_short.append(~np.array(text.str.contains(r"\d{4}"), bool)[codes])
        # A spreadsheet that has lost a date's format shows its days since 1900.
        days = text.where(text.str.fullmatch(r"\d{5}(\.\d+)?")).astype("Float64") - 25_569
        order = r"\2-\1" if shown == {"day-first"} else r"\1-\2"
        if is_unclear.any():  # In ISO's order they have one reading, and parse quickest.
            text = text.str.replace(_DAY_AND_MONTH + r"(\d{4})", rf"\3-{order}", regex=True)
            text = text.str.replace(_DAY_AND_MONTH + r"(\d\d)\b", rf"20\3-{order}", regex=True)
        parsed = seconds_of(pd.Series(pd.to_datetime(text, "coerce", utc=True, format="mixed")))
        parsed = np.where(days.isna(), parsed, 86_400 * days.to_numpy(float, na_value=0))
        seconds.append(parsed[codes])
    values, short = np.concatenate(seconds), np.concatenate(is_short)
    # The full years show the century of the others. Without any, 69 is 1969 and 68 is 2068.
    full = values[~short & ~np.isnan(values)]
    middle = np.median(full) if len(full) else 0.49 * CENTURY
    values[short] -= CENTURY * np.round((values[short] - middle) / CENTURY)
    return values


def durations(cells: Sequence[str]) -> np.ndarray:
    """Text such as 1:02:03, 9:30 pm, 1h 30m and PT90M; NaN for any other."""
    distinct = [cell.lower() for cell in cells]
    clocks = [_CLOCK.fullmatch(cell) for cell in distinct]

    def seconds(cell: str, clock: re.Match[str] | None) -> float:
        if clock is None:
            spans = re.findall(_SPAN, cell) if re.fullmatch(f"-?(pt?)?({_SPAN})+", cell) else ()
            total = sum(float(count) * _SECONDS[unit] for count, unit in spans) if spans else np.nan
            return -total if cell[0] == "-" else total
        days, sign, first, second, third, fraction, half = clock.groups("0")
        lead = int(first) if half == "0" else int(first) % 12 + 12 * (half == "pm")
        whole = 60 * lead + int(second)
        if clock[5] or clock[7]:
            whole = 60 * whole + int(third)
        return 86_400 * int(days) + int(sign + "1") * (whole + float(fraction.replace(",", ".")))

    values = np.array([*map(seconds, distinct, clocks)])
    # 1:30 is a minute and a half, unless the other spellings beside it are nearer to 90 minutes.
    is_short = np.array([bool(clock and not (clock[5] or clock[7])) for clock in clocks])
    short, others = values[is_short], values[~is_short & ~np.isnan(values)]
    if len(short) and len(others) and short.max() < 24 * 60:
        values[is_short] *= 60 if np.median(others) > np.sqrt(60) * np.median(short) else 1
    return values
