"""Which of a table's columns are a point's coordinates, and their values."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from mrd._core.errors import UserError
from mrd.readers import cells
from mrd.readers.tables import UserTable

log = logging.getLogger(__name__)

# A column with this many times the others' spread leaves them a tenth of a squared distance.
SWAMPING = 3
FEWEST_ROWS_TO_COUNT = 5  # In fewer rows, a column may count up by chance.
NAME_THEM = "dataset.columns=[x,y] names the coordinates."


def among(table: UserTable, taken: Sequence[str]) -> list[str]:
    """The columns that are not `taken`, but for those that hold words, dates or nothing."""
    # A column without a name is the row numbers that pandas and R write.
    others = [name for name in table.names if name.strip() and name not in taken]
    kept = [name for name in others if any(_is_like_a_number(row.get(name)) for row in table.rows)]
    if left_out := [repr(name) for name in others if name not in kept]:
        log.warning("%s: left out, as they hold no numbers: %s.", table.path, ", ".join(left_out))
    log.info("Coordinates, unless dataset.columns names others: %s", ", ".join(kept))
    return kept


def _is_like_a_number(cell: object) -> bool:
    """Whether the cell starts as a number does. So 12 kg is refused later, and not passed over."""
    text = "" if isinstance(cell, list | dict | None) else str(cell).strip()
    return bool(re.match(r"\W*\d", text)) and not cells.DATE.fullmatch(text)


def values(table: UserTable, column: str, decimal: str | None) -> np.ndarray:
    written = table.texts(column, "dataset.columns")
    bare = cells.cleaned(written, ())
    try:
        found = cells.numbers(bare, decimal, table.usual_decimal)
    except cells.Ambiguous as error:
        (index,) = error.args
        doubt = (
            f"{table.where(index)}: in {column!r}, the mark in {bare[index]!r} may be decimal or a "
            "thousands separator. Name the decimal one: dataset.decimal=point or comma."
        )
        if table.usual_decimal == ".":
            raise UserError(doubt) from None
        log.warning("%s Until then it is a point.", doubt)
        found = cells.numbers(bare, ".", ".")
    if decimal is None and table.usual_decimal == "," and np.isnan(found).any():
        either = cells.numbers([cell.replace(",", ".") for cell in bare], ".", ".")
        found = found if np.isnan(either).any() else either
    if not (is_finite := np.isfinite(found)).all():
        index = is_finite.argmin()
        raise UserError(
            f"{table.where(index)}: {column!r} holds {written[index][:40]!r}, not a finite number. "
            f"Mend or remove that row. If the column is no coordinate, {NAME_THEM}"
        )
    return found


def counts_up(values: np.ndarray) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return len(steps) + 1 >= FEWEST_ROWS_TO_COUNT and bool((steps == 1).all())


def warn_of_swamping(points: np.ndarray, names: Sequence[str], remedy: str = NAME_THEM) -> None:
    """Distances take the coordinates as they are, so an id or a time can decide the clusters."""
    spreads = points.std(0)
    order = np.argsort(-spreads)
    for count in range(len(order) // 2, 0, -1):
        rest = np.linalg.norm(spreads[order[count:]])
        if spreads[order[count - 1]] > SWAMPING * rest > 0:
            log.warning(
                "The distances will see little but %s, whose spread is at least %.3g times that of "
                "the other columns together. Rescale a measurement, and leave out an id or a time: "
                "%s",
                " and ".join(repr(names[place]) for place in order[:count]),
                spreads[order[count - 1]] / rest,
                remedy,
            )
            return
    for name, column in zip(names, points.T, strict=True):
        if counts_up(column):
            log.warning("%r numbers the rows, and is read as a coordinate. %s", name, remedy)
