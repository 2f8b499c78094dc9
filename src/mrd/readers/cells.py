"""What a table's cells mean: numbers as people write them, categories, or nothing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "–", "—", "."}
MOST_LEVELS = 20
OTHER = "(all others)"
MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}  # Users' names for the decimal mark.

DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/. ])(\d\d?|[A-Za-z]{3,9})\2(\d{4}|\d\d)"
    r"|[A-Za-z]{3,9} \d\d?, \d{4}|\d{4}-[01]\d)([ T]\d.*)?"
)
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # to ASCII
_DECORATION = str.maketrans("−", "-", "$€£¥₹'’ \xa0\u202f")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?=\{mark}?\d)(\d*|[1-9]\d{{0,2}}(\{other}\d{{3}})+)(\{mark}\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class Ambiguous(Exception):
    """The cell at this place may have either a decimal mark or one between thousands."""


def cleaned(cells: Sequence[str], missing: Sequence[str]) -> list[str]:
    """The cells without outer spaces, with true and false in lower case, and "" if missing."""
    absent = MISSING | {word.strip().casefold() for word in missing}

    def clean(cell: str) -> str:
        folded = cell.casefold()
        return "" if folded in absent else folded if folded in ("true", "false") else cell

    return [
        clean(unicodedata.normalize("NFC", cell.strip()).translate(_FULL_WIDTH)) for cell in cells
    ]


def numbers(cells: Sequence[str], decimal: str | None, usual: str) -> np.ndarray:
    """The cells as numbers, or NaN. Without `decimal`, the mark that suits more cells is taken.

    `usual` is the mark that goes with the file's separator, which settles a cell such as 1.200
    only if that is the mark in it.
    """
    if (decimal or usual) == ".":
        with suppress(ValueError):
            return np.array([cell or "nan" for cell in cells], dtype=float)
    marks = [decimal] if decimal else sorted(_NUMBER, key=lambda mark: mark != usual)
    readings = [np.array([_number(cell, mark) for cell in cells]) for mark in marks]
    best, *others = sorted(readings, key=lambda one: np.isnan(one).sum())
    for other in others:
        is_doubtful = abs(best) > abs(other)
        if np.array_equal(np.isnan(best), np.isnan(other)) and is_doubtful.any():
            raise Ambiguous(is_doubtful.argmax())
    return best


def _number(cell: str, mark: str) -> float:
    if cell.startswith("(") and cell.endswith(")"):  # as accountants write a loss
        cell = "-" + cell[1:-1]
    elif cell.endswith("-"):
        cell = "-" + cell[:-1]
    bare = cell.translate(_DECORATION).removesuffix("%")
    if not _NUMBER[mark].fullmatch(bare):
        return np.inf if bare.lstrip("+-").casefold() in ("inf", "infinity") else np.nan
    value = float(bare.replace("," if mark == "." else ".", "").replace(mark, "."))
    return value / 100 if cell.endswith("%") else value


def categories(cells: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each cell's place among the commonest values. Ties go by name, so favour neither sample."""
    counts = Counter(filter(None, cells))
    levels = sorted(counts, key=lambda level: (-counts[level], level))[:MOST_LEVELS]
    places = {level: float(place) for place, level in enumerate(levels)} | {"": np.nan}
    values = np.array([places.get(cell, len(levels)) for cell in cells])
    return values, (*levels, *([OTHER] if len(counts) > len(levels) else []))
