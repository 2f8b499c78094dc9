"""Columns that say which row it is, whose it is or when it was written, and measure nothing.

Only its values prove that of a column. A name that suggests it makes the column a doubtful one.
"""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import pdtr
from scipy.stats import mannwhitneyu

from mrd.tables.column import Column

_PEOPLE = (
    "patient|subject|subj|participant|respondent|person|individual|user|customer|client|member|"
    "student|pupil|employee|player|driver|donor|author|speaker|animal|mouse|rat"
)
_IDS = "id|[pusc]id|uuid|guid|key|identifier|no|nr|num|number|ref|code"
_NAMES = {
    "subject": f"({_PEOPLE})( name)?|(.* )?({_PEOPLE}|household|account|session|device) ?({_IDS})|"
    "(first |last |full |user ?|sur)?name|(.* )?(e ?mail|phone|address)",
    "id": f"(.* )?({_IDS}|serial)|id .*|index|idx|row|seed|order|invoice|ticket|mrn|ssn|unnamed 0|",
    "timestamp": "(.* )?(date|datetime|timestamp|ts|at|epoch|created|updated|modified)|when",
    "calendar": "(.* )?(date|timestamp)|date .*|day|week|month|mnth|quarter|year|yr|period",
    "clock": "time|t|step|frame|(.* )?timestamp",
}
FEWEST_ROWS = 5  # In fewer rows, a column may count up by chance.
DATES, SERIAL, PEOPLE = "holds dates", "numbers the rows", "names people or the like"
ROW_LABELS = ("", "Unnamed: 0")  # pandas and R write them under no name, which pandas reads so.


@cache
def suggested_by(name: str) -> set[str]:
    """Which of `_NAMES` it fits. patientId, patient_id and `Patient ID` are one name."""
    spaced = re.sub(r"[-_.:#\s]+|(?<=[a-z])(?=[A-Z])", " ", name[:80]).strip().casefold()
    return {kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, spaced)}


def shared(sides: Sequence[np.ndarray]) -> float:
    """The share of the rows whose value the other sample has too."""
    pairs = zip(sides, sides[::-1], strict=True)
    return np.concatenate([np.isin(*pair) for pair in pairs]).mean() if sides[1:] else 0.0


def one_takes_over(sides: Sequence[np.ndarray]) -> bool:
    """Whether one value has far more of one sample's rows, which is a change in any column."""
    tops = [np.unique(side, return_counts=True)[1].max() / len(side) for side in sides if len(side)]
    return max(tops) > min(tops) + 0.1


def are_whole(sides: Sequence[np.ndarray]) -> bool:
    return not any((side[:count] % 1).any() for count in (20, None) for side in sides)


def _step(values: np.ndarray) -> float:
    """The size of the step from row to row, if most steps are of one size; or else NaN."""
    steps = np.diff(values[:200])
    usual = np.sort(steps)[len(steps) // 2]
    return abs(usual) if np.mean(abs(steps - usual) < 1e-3 * abs(usual)) >= 0.8 else np.nan


def _spell_dates(values: np.ndarray) -> bool:
    """As 20240131 does, with or without a time of day after it."""
    days = values // (1e6 if values[0] > 1e13 else 1)
    is_a_day = ((days - 100) % 10_000 < 1200) & ((days - 1) % 100 < 31)
    return bool((is_a_day & (abs(days - 20e6) < 1e6)).all())


def _are_unix_times(sides: Sequence[np.ndarray]) -> bool:
    """Within ten years of one another, between 2001 and 2039, in seconds or a part of one."""
    least, most = min(map(np.min, sides)), max(map(np.max, sides))
    units = (1e9, 1e12, 1e15, 1e18)
    return any(unit < least and most < min(2.2 * unit, least + 0.32 * unit) for unit in units)


def _are_sorted(sides: Sequence[np.ndarray]) -> bool:
    return all((steps > 0).any() != (steps < 0).any() for steps in map(np.diff, sides))


def _count_the_rows(sides: Sequence[np.ndarray], is_even: bool, is_nameless: bool) -> bool:
    """Whether they count up, or never tie where any measurement would."""
    if not (is_even or are_whole(sides)):
        return False
    sizes = np.array([*map(len, sides)])
    ties = sizes - [len(np.unique(side)) for side in sides]
    if is_nameless and (is_even or not ties.any()):  # as pandas and R write their row labels
        return True
    # Random whole numbers in that range repeat at least this often (the birthday problem).
    least = sizes**2 / 2 / [np.ptp(side) + 1 for side in sides]
    lack_ties = pdtr(ties, least).max() < 0.1 and pdtr(ties.sum(), least.sum()) < 1e-4
    return bool((ties <= sizes / 20).all() and (is_even or lack_ties))


def judged(column: Column, sides: Sequence[np.ndarray]) -> Column:
    """A column of numbers as a time or an identifier, if each sample's values prove it one."""
    hints = suggested_by(column.name)
    if min(map(len, sides)) >= FEWEST_ROWS and not column.unit:
        are_days = sides[0][0] > 19e6 and are_whole(sides) and all(map(_spell_dates, sides))
        # A bare "time" may be a duration in nanoseconds, unless it only ever goes forward.
        is_a_stamp = "timestamp" in hints or ("clock" in hints and _are_sorted(sides))
        if are_days or (is_a_stamp and _are_unix_times(sides)):
            return column._replace(kind="time", reason=DATES)
        steps = np.array([*map(_step, sides)])
        is_even = np.ptp(steps) < 1e-3 * steps[0]
        counts = is_even and (steps[0] == 1 or bool(hints))
        if _count_the_rows(sides, counts, column.name in ROW_LABELS):
            return column._replace(kind="time" if "clock" in hints else "identifier", reason=SERIAL)
        if is_even:  # A column such as 5, 10, 15 may be doses, so it is only suspected.
            return column._replace(may_be="a counter")
    return column._replace(may_be=suspected(column.name, sides))


def suspected(name: str, sides: Sequence[np.ndarray]) -> str:
    """What these numbers, or a category's codes, may be instead; or "" if nothing suggests it."""
    if not all(map(len, sides)):
        return ""
    hints, are_unix = suggested_by(name), sides[0][0] > 1e9 and _are_unix_times(sides)
    # Large values alone prove nothing: a response_time in nanoseconds looks like a Unix time.
    if are_unix and "time" in name.lower():
        return "a time"
    if (are_unix or "clock" in hints) and _are_sorted(sides):
        return "a time"
    is_a_date = {"calendar", "timestamp"} <= hints  # A spreadsheet's days have fractions.
    if not hints or not (is_a_date or are_whole(sides)):
        return ""
    if "subject" not in hints and shared(sides) >= 0.5:
        return ""
    return "a time" if "calendar" in hints else "an id" if hints & {"subject", "id"} else ""


def look_unlike(name: str, sides: Sequence[Sequence[str]]) -> bool:
    """Whether cells that never repeat differ between the samples, in their numbers or characters.

    They may be measurements in a spelling that we cannot read, such as 120/80. An id or a time has
    such a name, or counts up, or is random and so looks alike in both samples.
    """
    is_a_label = suggested_by(name) & {"id", "timestamp"}
    if is_a_label or len(sides) < 2 or min(map(len, sides)) < FEWEST_ROWS:
        return False
    for counts in zip(*(_figures(side[:2000], r"\d+").T for side in sides), strict=True):
        if _count_the_rows(counts, all(_step(side) == 1 for side in counts), is_nameless=False):
            return False
    samples = [[cell[:200] for cell in side[:: 1 + len(side) // 500]] for side in sides]
    signs = sorted({*"".join(samples[0] + samples[1])})[:200]
    features = (
        np.c_[_figures(cells, r"-?\d+\.?\d*"), [[*map(cell.count, signs)] for cell in cells]]
        for cells in samples
    )
    chances = mannwhitneyu(*features, method="asymptotic").pvalue
    return bool((chances < 1e-3 / len(chances)).any())


def _figures(cells: Sequence[str], pattern: str) -> np.ndarray:
    """The first six numbers in each cell, and 0 where it has fewer."""
    return np.array([[*re.findall(pattern, cell[:200]), *"000000"][:6] for cell in cells], float)
