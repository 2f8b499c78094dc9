"""Cells that name things, such as classes and sets: one spelling for each name."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence

log = logging.getLogger(__name__)

MAY_MEAN_NONE = ("na", "n/a", "#n/a", "<na>", "null", "?")


def as_text(cell: object) -> str:
    """A whole number is the same, whether it was stored as an integer or not."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return "" if cell is None else f"{cell:.0f}" if is_whole else str(cell)


def spelt_alike(cells: Sequence[str]) -> list[str]:
    """Without outer spaces, and with accents in one form."""
    spelt = {cell: unicodedata.normalize("NFC", cell.strip()) for cell in dict.fromkeys(cells)}
    return [spelt[cell] for cell in cells]


def identifiers(cells: Sequence[str], what: str) -> list[str]:
    """`spelt_alike`, with a warning of twins. `what` they name is for that warning."""
    if pair := twins(names := spelt_alike(cells)):
        log.warning("%r and %r look alike, and count as different %s.", *pair, what)
    return names


def classes(cells: Sequence[str]) -> list[str]:
    """1.0 is the class 1, as programs write integers so beside a gap. NaN is no class."""
    whole = (re.sub(r"^\s*([+-]?\d+)\.0\s*$", r"\1", cell) for cell in cells)
    known = ["" if one.strip().casefold() == "nan" else one for one in whole]
    found = identifiers(known, "classes")
    if odd := next((one for one in found if one.casefold() in MAY_MEAN_NONE), None):
        log.warning("%r counts as a class. Leave the cell empty for an item that has none.", odd)
    return found


def twins(names: Iterable[str]) -> tuple[str, str] | None:
    """Two that differ only in letter case or width, in spaces, or in a stop at the end."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        bare = "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".,;:")
        if seen.setdefault(bare, name) != name:
            return seen[bare], name
    return None
