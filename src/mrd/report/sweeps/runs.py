"""A sweep's runs under their options' names: filtering them, and choosing each row's settings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import starmap
from statistics import fmean
from typing import Any, NamedTuple

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from mrd._core.errors import UserError
from mrd.report import cells, origins, tuning
from mrd.report.cells import Cell
from mrd.store.records import Record

ABSENT = "–"
OWNER = "records"  # the option that tells published records from a user's own
DRAW = "dataset.draw"  # It follows the seed, so its values are repeats and not data sets.

Place = tuple[Any, ...]  # a row or a column, as the values of its options
Conditions = dict[str, list[Any]]  # For each option, the values of which a run must have one.


class Run(NamedTuple):
    record: Record
    options: dict[str, Any]

    def place(self, keys: Iterable[str]) -> Place:
        return tuple(self.options.get(key, ABSENT) for key in keys)

    def has(self, wanted: Conditions) -> bool:
        return all(self.options.get(key) in values for key, values in wanted.items())


def is_about_data(key: str) -> bool:
    return key.partition(".")[0] == "dataset"


def conditions(flag: str, texts: Iterable[str], runs: Sequence[Run]) -> Conditions:
    """An option has several values if it is repeated, or if commas part them."""
    wanted: Conditions = {}
    for text in texts:
        key, equals, typed = text.partition("=")
        if not equals:
            raise UserError(f"{flag} takes key=value, not {text!r}.")
        require_options(runs, [key])
        places = in_order(run.place([key]) for run in runs if key in run.options)
        known = [value for (value,) in places]
        # A row's name may hold commas, so the whole text is tried first.
        values = [typed] if typed in known else _parsed(typed)
        if absent := [value for value in values if value not in known]:
            listed = "; ".join(map(str, known))
            raise UserError(f"No finished run has {key}={absent[0]}. These exist: {listed}.")
        wanted[key] = [*dict.fromkeys([*wanted.get(key, []), *values])]
    return wanted


def matching(runs: Sequence[Run], wanted: Conditions, deciding: Conditions) -> list[Run]:
    """The runs on which settings are chosen stay, whichever data is to be shown."""
    others = {key: values for key, values in wanted.items() if key not in deciding}
    kept = [run for run in runs if run.has(wanted) or run.has(others | deciding)]
    for narrowed in (wanted | {key: [value]} for key in wanted for value in wanted[key]):
        if not any(run.has(narrowed) for run in kept):  # The title will name each value.
            raise UserError(f"No finished run has {' and '.join(stated(narrowed))}.")
    return kept


def _parsed(text: str) -> list[Any]:
    with suppress(YAMLError, OmegaConfBaseException):
        parsed: Any = OmegaConf.to_container(OmegaConf.from_dotlist([f"values=[{text}]"]))
        return [*map(origins.hashable, parsed["values"])] or [text]
    return [text]


def stated(wanted: Conditions) -> list[str]:
    return [f"{key}={','.join(map(str, values))}" for key, values in wanted.items()]


def name_of(place: Place) -> str:
    return ",".join(map(str, place))


def row_named(wanted: str, rows: Sequence[Place]) -> Place:
    """A row is named by its values, or by as many of the first as tell it from the others."""
    text = wanted.replace(", ", ",")
    for length in range(len(rows[0]), 0, -1):
        named = [row for row in rows if name_of(row[:length]).replace(", ", ",") == text]
        if len(named) == 1:
            return named[0]
        if named:
            names = "; ".join(map(name_of, named))
            raise UserError(f"--against {wanted} could be several rows. Name one of: {names}.")
    names = "; ".join(map(name_of, rows))
    raise UserError(f"--against {wanted} is no row of this table. These are: {names}.")


def require_options(runs: Sequence[Run], wanted: Iterable[str]) -> None:
    keys = sorted({key for run in runs for key in run.options})
    for key in wanted:
        if key not in keys:
            ending = [known for known in keys if known.endswith(f".{key}")]
            close = get_close_matches(key, keys, 3) + ending
            raise UserError(f"These runs have no option {key!r}. Try {', '.join(close or keys)}.")


def data_options(runs: Sequence[Run], known: Sequence[str]) -> list[str]:
    """The fewest options that tell the runs' data sets apart, besides those that are known."""
    keys = [key for key in known if is_about_data(key)]
    every = {key for run in runs for key in run.options if is_about_data(key)}
    every -= {DRAW} if _draws_follow_seeds(run.record for run in runs) else set()
    for key in sorted(every):
        if is_varied(key, runs, keys):
            keys.append(key)
    return [key for key in keys if key not in known]


def is_varied(key: str, runs: Sequence[Run], within: Sequence[str] = ()) -> bool:
    """Whether the option differs among runs that agree in those others."""
    finer, coarser = ({run.place(keys) for run in runs} for keys in ([*within, key], within))
    return len(finer) > len(coarser)


def in_order(places: Iterable[Place]) -> list[Place]:
    def order(place: Place) -> list[tuple[bool, Any]]:
        return [
            (False, value) if isinstance(value, int | float) else (True, str(value))
            for value in place
        ]

    return sorted(set(places), key=order)


def into_cells(runs: Iterable[Run], rows: Sequence[str], columns: Sequence[str]) -> cells.Grid:
    grouped: dict[tuple[Place, Place], Cell] = {}
    for run in runs:
        grouped.setdefault((run.place(rows), run.place(columns)), []).append(run.record)
    for cell in grouped.values():
        _require_one_setting(cell)
    return cells.Grid({place: cells.one_for_each_seed(cell) for place, cell in grouped.items()})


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


class Choice(NamedTuple):
    settings: str  # the chosen values of the options that were varied
    tried: int
    saw_scored_labels: bool  # as when the choice is made at another seed of the same data
    runs: list[Run]  # those to score


class Selection(NamedTuple):
    """Which runs decide, and by what."""

    on: Conditions
    metric: str
    direction: int

    def __str__(self) -> str:
        return " and ".join(stated(self.on))

    def rule(self) -> str:
        best = "highest" if self.direction > 0 else "lowest"
        return (
            f"Selection: each row has the settings with the {best} mean {self.metric} on {self}, "
            "over the seeds that all its settings have there. Those runs are not in the table."
        )

    def choose(
        self, runs: Sequence[Run], rows: Sequence[str], columns: Sequence[str]
    ) -> dict[Place, Choice]:
        if overlap := self.on.keys() & rows:
            raise UserError(f"{min(overlap)} cannot be in both --rows and --choose-on.")
        if not any(run.has(self.on) for run in runs):
            raise UserError(f"No finished run has {self} to choose on.")
        if all(run.has(self.on) for run in runs):
            raise UserError(f"Every finished run has {self}, so none is left to score.")
        fixed = {*rows, *columns, *self.on, "seed", "row"}
        return {
            row: self._for_row([run for run in runs if run.place(rows) == row], columns, fixed)
            for row in in_order(run.place(rows) for run in runs)
        }

    def _for_row(self, runs: list[Run], columns: Sequence[str], fixed: set[str]) -> Choice:
        options = {key for run in runs for key in run.options} - fixed
        keys = sorted(key for key in options if not is_about_data(key))
        trials = [run for run in runs if run.has(self.on) and self.metric in run.record.metrics]
        others = [run for run in runs if not run.has(self.on)]
        # An option that has one value on each data set was not searched, even if those differ.
        searched = [
            key for key in keys if any(is_varied(key, part, columns) for part in (trials, others))
        ]
        unlike = [key for key in keys if key not in searched and is_varied(key, runs)]
        aside = f"; {', '.join(unlike)} is not the same in all its runs" if unlike else ""
        if not searched:
            return Choice(f"one setting{aside}", 1, False, others)
        if not (means := self._means(trials, searched, [*columns, *self.on.keys() - {"seed"}])):
            return Choice(f"none ran on all of {self}", 0, False, [])
        best = max(in_order(means), key=lambda settings: self.direction * means[settings])
        scored = [run for run in others if run.place(searched) == best]
        seen = {tuning.scored_on(run.record) for run in trials}
        chosen = (
            f"{key}={value}" for key, value in zip(searched, best, strict=True) if value != ABSENT
        )
        saw_labels = len(means) > 1 and any(tuning.scored_on(run.record) in seen for run in scored)
        return Choice(", ".join(chosen) + aside, len(means), saw_labels, scored)

    def _means(
        self, trials: list[Run], searched: Sequence[str], columns: Sequence[str]
    ) -> dict[Place, float]:
        """Each setting's mean. All have the same columns and, where they can, the same seeds."""
        scores = defaultdict[Place, dict[Place, dict[int, float]]](lambda: defaultdict(dict))
        for run in trials:
            by_seed = scores[run.place(searched)][run.place(columns)]
            by_seed[run.options["seed"]] = run.record.metrics[self.metric]
        places = {run.place(columns) for run in trials}
        complete = {key: by_place for key, by_place in scores.items() if by_place.keys() == places}

        def mean(place: Place, by_seed: dict[int, float]) -> float:
            shared = set(by_seed).intersection(*(other[place] for other in complete.values()))
            return fmean(by_seed[seed] for seed in shared or by_seed)

        return {key: fmean(starmap(mean, by_place.items())) for key, by_place in complete.items()}
