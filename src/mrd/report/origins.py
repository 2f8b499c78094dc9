"""Saying what produced a table's cells: settings, seeds, materials and hardware."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Any

from mrd.store import identity
from mrd.store.records import Record

YOURS = "yours"  # marks the rows of a user's runs, beside the published ones
SCORED_WITH = "scored with"  # starts the material that names an image scorer
# What is in the record but would crowd a table's notes, such as solvers' limits.
_UNSAID = {"max_iterations", "rank_tolerance", "tolerance", "path", "generated"}
_HUB_WEIGHTS = "model.safetensors"  # the name of every pretrained network's file


def options(record: Record) -> dict[str, Any]:
    """A run's settings, under the names that they have on the command line."""
    return _as_options(record.config)


def chosen_precision(record: Record) -> str | None:
    is_automatic = record.config["task"].get("precision") == "auto"
    return record.provenance["hardware"].get("precision") if is_automatic else None


def differing_options(records: Iterable[Record]) -> list[str]:
    """The options, other than the seed, that make these runs different; the broadest first."""
    settings = [_as_options(run.identity | {"seed": None}) for run in records]
    keys = {key for of_run in settings for key in of_run}
    differing = (key for key in keys if len({of_run.get(key, ...) for of_run in settings}) > 1)
    return sorted(differing, key=lambda key: (key.count("."), key))


def _as_options(config: dict[str, Any]) -> dict[str, Any]:
    names = config["names"] | {"budget": config["budget"]["name"], "seed": config["seed"]}
    groups = {group: config[group] or {} for group in ("task", "dataset", "distance")}
    return dict(_flatten(groups, "")) | names


def _flatten(settings: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """An option that was added after a run has, for that run, its default."""
    target = settings.get("_target_", "")
    defaults = identity.from_listing(target).defaults if identity.is_ours(target) else {}
    for key, value in (settings | defaults | settings).items():
        if isinstance(value, dict):
            yield prefix + key, value.get("_target_", "").rpartition(".")[2]
            yield from _flatten(value, f"{prefix}{key}.")
        elif not key.startswith("_"):
            yield prefix + key, hashable(value)


def task_options(record: Record) -> dict[str, Any]:
    """The task's options, without the names of classes and what only paces the logging."""
    flat = dict(_flatten(record.config["task"], ""))
    return {
        key: value
        for key, value in flat.items()
        if key.rpartition(".")[2] not in _UNSAID | {"evaluate_every", "grid_every", "encoding"}
        and not any(other.startswith(f"{key}.") for other in flat)
    }


def hashable(value: Any) -> Any:
    return str(value) if isinstance(value, list | dict) else value


def checksums(record: Record) -> frozenset[str]:
    """What a run read, whatever its files were called."""
    return frozenset(record.provenance["data"].values())


def mixed_files(records: Iterable[Record]) -> list[str]:
    """The files of which these runs read more than one version."""
    versions = defaultdict[tuple[Any, ...], set[str]](set)
    for record in records:
        settings = options(record)
        paths = {PurePath(str(value)) for value in settings.values()}
        networks = [value for key, value in settings.items() if key.endswith(".name")]
        for name, checksum in record.provenance["data"].items():
            # Different files may share a name: in two folders, data sets or networks.
            places = sorted(path for path in paths if path.name == name)
            data_set = [settings["dataset"], settings.get("dataset.name")]
            owners = places or (networks if name == _HUB_WEIGHTS else data_set)
            versions[name, *owners].add(checksum)
    return sorted({key[0] for key, checksums in versions.items() if len(checksums) > 1})


def differing_code(records: Iterable[Record]) -> set[str]:
    """The parts whose code was not the same in all these runs."""
    differing, seen = set(), dict[str, object]()
    for record in records:
        versions = record.provenance["revisions"] | record.provenance["code"]
        differing |= {
            name for name, version in versions.items() if seen.setdefault(name, version) != version
        }
    return differing


def revised_code(records: Sequence[Record]) -> list[str]:
    """The parts whose code differs among these runs, or has had a fix since one of them."""
    fixed = {
        name
        for record in records
        for name, revision in record.provenance["revisions"].items()
        if "." not in name and revision != identity.from_listing(name).revision
    }
    return sorted(fixed | differing_code(records))


def describe(settings: dict[str, Any]) -> str:
    """Settings as they would be written in Python, such as MMD(kernel=Linear(), unbiased=False)."""
    arguments = ", ".join(
        f"{key}={describe(value) if isinstance(value, dict) else value}"
        for key, value in settings.items()
        if key not in _UNSAID
        and not key.startswith("_")
        and (key, value) != ("precision", "float64")
    )
    name = settings.get("_target_", "").rpartition(".")[2]
    return f"{name}({arguments})" if name else arguments


def marked(text: str, mark: str) -> str:
    return f"{text} ({mark})".strip() if mark else text


def distinct(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(texts))


def task_settings(records: Iterable[Record], keys: Sequence[str]) -> str:
    return distinct(describe({key: run.config["task"][key] for key in keys}) for run in records)


def distances(records: Iterable[Record]) -> list[str]:
    """A note on each distance, after the first row that has it."""
    rows: dict[str, str] = {}
    for run in records:
        if run.config["distance"]:
            rows.setdefault(describe(run.config["distance"]), run.row)
    return [f"{row}: {distance}." for distance, row in rows.items()]


def materials(records: Iterable[Record]) -> str:
    return distinct(text for record in records for text in record.provenance["materials"])


def hardware(records: Iterable[Record]) -> str:
    return distinct(
        f"{machine['processor']}, {machine['threads']} thread{'s' * (machine['threads'] > 1)}"
        + (f", {machine['gpu']}" if machine.get("device") == "cuda" else "")
        for machine in (record.provenance["hardware"] for record in records)
    )
