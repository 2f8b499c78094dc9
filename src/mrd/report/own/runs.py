"""A sweep's runs under their options' names: filtering them, and sorting them into cells."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from omegaconf import OmegaConf

from mrd._core.errors import UserError
from mrd.report import cells, origins
from mrd.report.cells import Cell
from mrd.store.records import Record

ABSENT = "–"
OWNER = "records"  # the option that tells published records from a user's own
DRAW = "dataset.draw"  # It follows the seed, so its values are repeats and not data sets.

Place = tuple[Any, ...]  # a row or a column, as the values of its options


class Run(NamedTuple):
    record: Record
    options: dict[str, Any]

    def place(self, keys: Iterable[str]) -> Place:
        return tuple(self.options.get(key, ABSENT) for key in keys)

    def has(self, wanted: dict[str, Any]) -> bool:
        return all(self.options.get(key) == value for key, value in wanted.items())


def is_about_data(key: str) -> bool:
    return key.partition(".")[0] == "dataset"


def conditions(flag: str, texts: Iterable[str]) -> dict[str, Any]:
    found = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise UserError(f"{flag} takes key=value, not {text!r}.")
        parsed: Any = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={value}"]))
        found[key] = origins.hashable(parsed["value"])
    return found


def require_options(runs: Sequence[Run], wanted: Iterable[str]) -> None:
    keys = sorted({key for run in runs for key in run.options})
    for key in wanted:
        if key not in keys:
            ending = [one for one in keys if one.endswith(f".{key}")]
            close = get_close_matches(key, keys, 3) + ending
            raise UserError(f"These runs have no option {key!r}. Try {', '.join(close or keys)}.")


def data_options(runs: Sequence[Run], known: Sequence[str]) -> list[str]:
    """The fewest options that tell the runs' data sets apart, besides those that are known."""
    keys = [key for key in known if is_about_data(key)]
    every = {key for run in runs for key in run.options if is_about_data(key)}
    every -= {DRAW} if _draws_follow_seeds(run.record for run in runs) else set()
    for key in sorted(every):
        if len({run.place([*keys, key]) for run in runs}) > len({run.place(keys) for run in runs}):
            keys.append(key)
    return [key for key in keys if key not in known]


def in_order(places: Iterable[Place]) -> list[Place]:
    def order(place: Place) -> list[tuple[bool, Any]]:
        return [(False, one) if isinstance(one, int | float) else (True, str(one)) for one in place]

    return sorted(set(places), key=order)


def into_cells(
    runs: Iterable[Run], rows: Sequence[str], columns: Sequence[str]
) -> dict[tuple[Place, Place], Cell]:
    grouped: dict[tuple[Place, Place], Cell] = {}
    for run in runs:
        grouped.setdefault((run.place(rows), run.place(columns)), []).append(run.record)
    for cell in grouped.values():
        _require_one_setting(cell)
    return {place: cells.one_for_each_seed(cell) for place, cell in grouped.items()}


def _draws_follow_seeds(runs: Iterable[Record]) -> bool:
    seeds = ((run.config["dataset"], run.config["seed"]) for run in runs)
    return all(dataset.get("draw", seed) == seed for dataset, seed in seeds)


def _require_one_setting(cell: Cell) -> None:
    """Refuses a cell whose runs differ in more than their seed, as only seeds are averaged."""
    allowed = DRAW if _draws_follow_seeds(cell) else None
    if differing := [key for key in origins.differing_options(cell) if key != allowed][:4]:
        if len({run.row for run in cell}) > 1:
            differing.append("row")
        raise UserError(
            f"Runs in one cell differ in {', '.join(differing)}. Add one of those to --rows or "
            "--columns, or choose with --where key=value or --choose-on key=value."
        )
    if len({*map(origins.checksums, cell)}) > 1:
        read = {", ".join(sorted(run.provenance["data"])) for run in cell}
        raise UserError(
            f"Runs in one cell read different files: {' or '.join(sorted(read))}. Repeat the sweep."
        )
