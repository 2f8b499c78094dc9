"""Cells that name things, such as classes and sets: one spelling for each name."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence

log = logging.getLogger(__name__)

MAY_MEAN_NONE = ("na", "n/a", "#n/a", "<na>", "null", "?")


def as_text(cell: object) -> str:
    """A cell as text. A whole number reads the same whether it was stored as an integer or not."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return "" if cell is None else f"{cell:.0f}" if is_whole else str(cell)


def spelt_alike(cells: Sequence[str]) -> list[str]:
    """The cells without outer spaces, and with their accents in one Unicode form."""
    spelt = {cell: unicodedata.normalize("NFC", cell.strip()) for cell in dict.fromkeys(cells)}
    return [spelt[cell] for cell in cells]


def identifiers(cells: Sequence[str], what: str) -> list[str]:
    """The cells as names of `what`, such as "sets", with a warning if two names look alike."""
    if pair := twins(names := spelt_alike(cells)):
        log.warning("%r and %r look alike, and count as different %s.", *pair, what)
    return names


def classes(cells: Sequence[str]) -> list[str]:
    """The cells as class labels. Programs may write the class 1 as 1.0, and a gap as NaN."""
    whole = (re.sub(r"^\s*([+-]?\d+)\.0\s*$", r"\1", cell) for cell in cells)
    known = ["" if one.strip().casefold() == "nan" else one for one in whole]
    found = identifiers(known, "classes")
    if odd := next((one for one in found if one.casefold() in MAY_MEAN_NONE), None):
        log.warning("%r counts as a class. Leave the cell empty for an item that has none.", odd)
    return found


def twins(names: Iterable[str]) -> tuple[str, str] | None:
    """Two names that differ only in letter case or width, in spaces, or in a final stop."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        bare = "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".,;:")
        if seen.setdefault(bare, name) != name:
            return seen[bare], name
    return None
