"""Sorting records into a table's cells, and saying what produced them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean
from typing import Any, TypeVar

from mrd.report.render.table import mean_and_deviation
from mrd.store.records import Record

Key = TypeVar("Key", bound=Hashable)
Row = Sequence[list[Record] | None]  # a cell that was not run is None

NOT_RUN = "not run"
DISTANCES = {"none": "Source only", "wasserstein": "Wasserstein", "sinkhorn": "Sinkhorn"}
DISTANCES |= {"mmd": "MMD", "mrd": "MRD", "rsd": "RSD", "geodesic": "Geodesic"}

# Solver limits, which are in the record but would crowd a table's notes.
_UNSAID = {
    "_target_",
    "_partial_",
    "max_iterations",
    "rank_tolerance",
    "tolerance",
    "path",
    "generated",
}


def group(records: Iterable[Record], key: Callable[[Record], Key]) -> dict[Key, list[Record]]:
    """Each cell's runs, by seed. Different settings never share a cell: the later ones win."""
    cells: dict[Key, list[Record]] = {}
    for record in reversed(list(records)):
        cell = cells.setdefault(key(record), [])
        if not cell or (
            _recipe(record) == _recipe(cell[0]) and record.config["seed"] not in seeds(cell)
        ):
            cell.append(record)
    return {
        key: sorted(cell, key=lambda record: record.config["seed"]) for key, cell in cells.items()
    }


def _recipe(record: Record) -> tuple[Any, ...]:
    return record.config | {"seed": None}, record.provenance["data"]


def seeds(cell: Iterable[Record]) -> list[int]:
    return [record.config["seed"] for record in cell]


def values(cell: Iterable[Record], metric: str) -> list[float]:
    return [record.metrics[metric] for record in cell]


def distance_name(record: Record) -> str:
    name = record.config["names"]["distance"]
    return DISTANCES.get(name, name)


def describe(settings: dict[str, Any]) -> str:
    """Settings as they would be written in Python, such as MMD(kernel=Linear(), unbiased=False)."""
    arguments = ", ".join(
        f"{key}={describe(value) if isinstance(value, dict) else value}"
        for key, value in settings.items()
        if key not in _UNSAID
    )
    return (
        f"{settings['_target_'].rpartition('.')[2]}({arguments})"
        if "_target_" in settings
        else arguments
    )


def distinct(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(texts))


def task_settings(records: Iterable[Record], keys: Sequence[str]) -> str:
    return distinct(describe({key: run.config["task"][key] for key in keys}) for run in records)


def materials(records: Iterable[Record]) -> str:
    return distinct(text for record in records for text in record.provenance["materials"])


def seed_lists(cells: Iterable[list[Record]]) -> str:
    return distinct(", ".join(map(str, one)) for one in sorted(map(seeds, cells)))


def score(cell: list[Record] | None, metric: str, digits: int = 3) -> str:
    return mean_and_deviation(values(cell, metric), digits) if cell else NOT_RUN


def averages(row: Row, metric: str) -> list[float]:
    """Each seed's mean over a row's cells, for the seeds that ran in all of them."""
    by_seed = [{run.config["seed"]: run.metrics[metric] for run in cell or []} for cell in row]
    return [
        fmean(scores[seed] for scores in by_seed)
        for seed in by_seed[0]
        if all(seed in scores for scores in by_seed)
    ]


def average(row: Row, metric: str) -> str:
    return mean_and_deviation(means) if (means := averages(row, metric)) else NOT_RUN


def transfer(record: Record) -> tuple[str, str]:
    return record.config["dataset"]["source"], record.config["dataset"]["target"]


def line(record: Record, **labels: object) -> dict[str, object]:
    """One run, for a table's CSV."""
    config = record.config
    origin = {"source": "ours", "budget": config["budget"]["name"], "seed": config["seed"]}
    return labels | origin | record.metrics


def title(text: str, records: Iterable[Record]) -> str:
    return f"{text}, at budget={distinct(run.config['budget']['name'] for run in records)}"


def hardware(records: Iterable[Record]) -> str:
    return distinct(
        f"{one['processor']}, {one['threads']} thread{'s' * (one['threads'] > 1)}"
        + (f", {one['gpu']}" if one.get("device") == "cuda" else "")
        for one in (record.provenance["hardware"] for record in records)
    )
