"""Cells as text, and which spellings mean one value, or none."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from mrd._core.errors import OptionError

NO_VALUE = {"", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "#n/a", "#div/0!", "#value!"}
NO_VALUE |= {"#ref!", "#num!"}
# Among numbers these are gaps too. Among words they may be values: NA is also North America.
SIGNS, WORDS = {"na", "?", "-", "--", "---", "–", "—", "."}, {"none", "unknown", "missing"}
GAPS = NO_VALUE | SIGNS | WORDS


def key(name: object) -> str:
    """A name as it is compared: without letter case, spare spaces or a comment's mark."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).removeprefix("# ")


def text_of(cell: object) -> str:
    """A whole number reads the same whether it was stored as an integer or not."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return f"{cell:.0f}" if is_whole else str(cell)


def as_text(cells: pd.Series) -> pd.Series:
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).map(text_of, na_action="ignore")
    return cells.astype("string")


def trimmed(
    cells: pd.Series, gaps: Collection[str] = (), more: Sequence[str] | None = None
) -> pd.Series:
    """The cells as text without outer spaces, and NA for those among `gaps` or `more`."""
    text = as_text(cells).str.strip()
    is_gap = text.str.lower().isin({*gaps, *map(key, more or ())})
    return text.mask(is_gap) if is_gap.any() else text


def value_key(text: str) -> str:
    """Programs write the code 4 as 4.0 or 004, and some end each line with a full stop."""
    if (bare := key(text)) in SIGNS:
        return ""
    if bare[:1].isalpha():
        return bare.removesuffix(".")
    if re.fullmatch(r"-?\d*\.\d{15,}", bare):
        return f"{float(bare):.12g}"
    return re.sub(r"^(-?)0*(\d+)([.,]00?)?$", r"\1\2", bare.removesuffix("."))


def numbered(
    sides: Sequence[pd.Series], key_of: Callable[[str], str] = value_key
) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the values, or NaN for a gap; and the commonest spelling of each.

    Spellings with one key are joined if each sample keeps to one of them, but for rare slips.
    Otherwise they may be different values, as the genotypes AA and aa are.
    """
    codes, distinct = pd.factorize(pd.concat(sides).fillna(""))
    texts, names = distinct.tolist(), np.array(distinct.str.normalize("NFC"), object)
    by_side = np.split(codes, np.cumsum([*map(len, sides)])[:-1])
    counts = np.array([np.bincount(side, minlength=len(texts)) for side in by_side])
    alike: dict[str, list[int]] = {}
    for place, text in enumerate(texts):
        alike.setdefault(key_of(text), []).append(place)
    for shared_key, places in alike.items():
        if len(places) > 1 or not shared_key:
            own = np.pad(np.sort(counts[:, places]), [(0, 0), (1, 0)])
            if (own[:, -2] <= 1 + np.sqrt(own[:, -1]) // 5).all():
                names[places] = shared_key and names[places[counts[:, places].sum(0).argmax()]]
    # The values are sorted, so that their order favours neither sample. A gap comes first.
    numbers, levels = pd.factorize(pd.array([*names, ""], "string"), sort=True)
    return np.where(numbers, numbers - 1, np.nan)[codes], levels[1:].tolist()


def classes(cells: pd.Series, missing: Sequence[str] | None) -> list[str]:
    """Each row's class in its commonest spelling, or "" where it has none."""
    labels = trimmed(cells, NO_VALUE, missing)
    distinct = labels.dropna().unique().tolist()
    if missing is None and not "".join(distinct).isupper():  # Among capitals, NA may be a code.
        labels, distinct = (
            labels.mask(labels == "NA"),
            [label for label in distinct if label != "NA"],
        )
    if missing is None and (unclear := [label for label in distinct if key(label) in GAPS]):
        raise OptionError(
            f"The label {unclear[0]!r} in {cells.name!r} may be a class, or stand for none.",
            "List the labels that stand for none in {missing}, or set it to [].",
        )
    places, names = numbered([labels], lambda text: value_key(text) or text)
    return np.array([*names, ""], object)[np.nan_to_num(places, nan=-1).astype(int)].tolist()
