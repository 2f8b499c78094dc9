"""Cells as text, and which spellings mean one value, or none."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

MISSING = {
    "",
    "na",
    "n/a",
    "n.a.",
    "<na>",
    "nan",
    "nat",
    "null",
    "none",
    "\\n",
    "unknown",
    "missing",
}
MISSING |= {"?", "-", "--", "–", "—", ".", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"}


def key(name: object) -> str:
    """A name as it is compared: without letter case, spare spaces or Unicode variants."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def as_text(cells: pd.Series) -> pd.Series:
    """A whole number reads the same whether it was stored as an integer or not."""

    def text(cell: object) -> str:
        is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
        return f"{cell:.0f}" if is_whole else str(cell)

    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(text, na_action="ignore")
    return cells.astype("string")


def cleaned(cells: pd.Series, missing: Sequence[str] = ()) -> pd.Series:
    """Numbers as they are, and any other cells as text without outer spaces. A gap is NA."""
    if cells.dtype.kind in "iuf" and not missing:
        return cells
    text = as_text(cells).str.strip()
    return text.mask(text.str.lower().isin(MISSING | {*map(key, missing)}))


def value_key(text: str) -> str:
    """Programs write the code 4 as 4.0 or 004, and some end each line with a full stop."""
    bare = key(text).rstrip(".")
    if re.fullmatch(r"-?\d*\.\d{8,}", bare):
        return f"{float(bare):.7g}"
    return re.sub(r"^(-?)0*(\d+)([.,]00?)?$", r"\1\2", bare)


def numbered(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the different values, or NaN; and a spelling of each value.

    The values are sorted, so that their order favours neither sample.
    """
    codes, distinct = pd.factorize(cells)
    texts = as_text(pd.Series(distinct)).tolist()
    _, firsts, places = np.unique(np.array([*map(value_key, texts)], object), True, True)
    return np.append(places, np.nan)[codes], [texts[first] for first in firsts]


def spelt_alike(cells: pd.Series, gaps: bool = True) -> list[str]:
    """Each cell in the first spelling of its value. With `gaps`, words such as NA become ""."""
    places, names = numbered(cleaned(cells) if gaps else as_text(cells).str.strip())
    return np.array([*names, ""], object)[np.nan_to_num(places, nan=-1).astype(int)].tolist()
