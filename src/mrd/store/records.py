"""The files that runs leave and reports read.

outputs/runs/<task>/<run>/result.json   a finished run; written last, and atomically
outputs/experiments/<name>/<run>.json   says that an experiment asked for that run, as which row
results/<name>.jsonl                    an experiment's records, bundled for the repository
"""

import json
import math
import re
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mrd._core.errors import UserError
from mrd.store import files, identity, migrations

FORMAT = 2
RESULT = "result.json"
CHECKPOINTS = "checkpoints"  # a folder, which the runner removes once the run is recorded
GRID = "samples.png"  # A GAN run's grid of samples.
ON_HALF = "@half"  # In ami@half1, a score on the first random half of a run's items.
SAMPLES = "samples.npz"  # A toy run's arrays `real` and `generated`.
# By a metric's name, or by its start where a scorer's name follows.
_HIGHER = ("ami", "ari", "accuracy", "precision", "recall", "is", "coverage")
_LOWER = ("mae", "fd", "fid", "kd", "kid", "energy")
DRAWN = {"toy": SAMPLES, "gan": GRID}  # by task, what its figure shows


class Damaged(UserError):
    """A record is cut short, or lacks a field."""


class Record(NamedTuple):
    folder: Path
    task: str  # The name of its task's class, or of the task of ours that the class extends.
    config: dict[str, Any]  # Every setting, as the user gave it.
    identity: dict[str, Any]  # The same in their canonical form, by which runs are compared.
    metrics: dict[str, float]
    seconds: float
    provenance: dict[str, Any]
    # A run may have a row in several experiments, so it is the experiment that stores the row.
    row: str = ""


STORED = ("task", "config", "identity", "metrics", "seconds", "provenance")


def direction(metric: str) -> int:
    """1 if a higher score is better, −1 if a lower one is, and 0 if we do not know the metric."""
    kind = re.sub(r"^(\w+_statistics_)?(oracle_|source_)?", "", metric).split("_")[0]
    return (kind in _HIGHER) - (kind in _LOWER)


def _fields(record: Record) -> dict[str, Any]:
    return {"format": FORMAT} | {name: getattr(record, name) for name in STORED}


def write(record: Record) -> None:
    floats = ((name, value) for name, value in record.metrics.items() if isinstance(value, float))
    if broken := [name for name, value in floats if not math.isfinite(value)]:
        raise UserError(f"The run's {broken[0]} is NaN or infinite, so it is not recorded.")
    text = json.dumps(_fields(record), indent=2)  # An option may be infinite, as a norm's order.
    files.write_text(record.folder / RESULT, text + "\n")


def read(folder: Path) -> Record | None:
    """The record in a run's folder, or None if the run has not finished."""
    try:
        fields = _parse((folder / RESULT).read_bytes(), folder / RESULT, STORED)
    except FileNotFoundError:
        return None
    return Record(folder, *(fields[key] for key in STORED))


def read_finished(path: Path) -> Record:
    """The record of a run that must have finished. `path` is its folder, or a file in it."""
    folder = path.parent if path.is_file() else path
    if (record := read(folder)) is None:
        raise UserError(
            f"{path} is no finished run: it has no {RESULT}. Runs are in outputs/runs/<task>/."
        )
    return record


def enrol(outputs: Path, experiment: str, folder: Path, row: str | None = None) -> None:
    run = folder.relative_to(outputs).as_posix()
    entry = {"format": FORMAT, "run": run, "time": time.time(), "row": row}
    files.write_text(
        outputs / "experiments" / experiment / f"{folder.name}.json", json.dumps(entry)
    )


def folders(outputs: Path, experiment: str | None) -> list[Path]:
    """The experiment's runs, ending with the one that it asked for last; or every run."""
    return [*_rows(outputs, experiment)]


def finished(outputs: Path, experiment: str | None) -> list[Record]:
    entries = ((read(folder), row) for folder, row in _rows(outputs, experiment).items())
    return _with_rows(experiment, [(record, row) for record, row in entries if record])


def write_bundle(path: Path, records: Iterable[Record]) -> None:
    """Each line is a record, with the names of its run and of its row."""
    lines = ({"run": run.folder.name, "row": run.row, **_fields(run)} for run in records)
    files.write_text(path, "".join(json.dumps(line) + "\n" for line in lines))


def read_bundle(path: Path) -> list[Record]:
    """A run's pictures, if any were kept, are in the folder that has the bundle's stem."""
    entries = []
    for line in path.read_bytes().splitlines():
        fields = _parse(line, path, ("run", *STORED))
        record = Record(path.with_suffix("") / fields["run"], *(fields[key] for key in STORED))
        entries.append((record, fields.get("row")))
    return _with_rows(path.stem, entries)


def _rows(outputs: Path, experiment: str | None) -> dict[Path, str | None]:
    if experiment is None:
        return dict.fromkeys(sorted(outputs.glob("runs/[!.]*/[!.]*/")), "")
    paths = (outputs / "experiments" / experiment).glob("[!.]*.json")
    entries = [_parse(path.read_bytes(), path, ("time", "run")) for path in paths]
    entries.sort(key=lambda entry: (entry["time"], entry["run"]))
    return {outputs / entry["run"]: entry.get("row") for entry in entries}


def _with_rows(experiment: str | None, entries: list[tuple[Record, str | None]]) -> list[Record]:
    unstated = [record.config for record, row in entries if row is None]
    migrated = iter(migrations.rows(experiment, unstated))
    return [
        record._replace(
            row=next(migrated) if row is None else migrations.RENAMED_ROWS.get(row, row)
        )
        for record, row in entries
    ]


def _parse(content: bytes, path: Path, keys: tuple[str, ...]) -> dict[str, Any]:
    try:
        fields = json.loads(content)
        if fields["format"] in range(1, FORMAT + 1):
            fields = migrations.upgraded(fields, path.parent.name)
            return fields | {key: fields[key] for key in keys}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Damaged(f"{path} is damaged ({error!r}). Delete it and repeat the run.") from error
    raise UserError(
        f"{path} has format {fields['format']}, and this release reads {FORMAT}. Upgrade mrd."
    )


def add_to_bundle(path: Path, runs: list[Record], *, replace: bool = False) -> None:
    """A run takes the place of the same run, or with `replace` of all the runs at its budget."""
    before = {_key(run): run for run in read_bundle(path)} if path.exists() else {}
    new = [run for run in runs if run[1:] != before.get(_key(run), [None])[1:]]
    if unclean := [run for run in new if not _is_clean(run)]:
        raise UserError(
            f"Nothing was published: {len(unclean)} runs come from a dirty tree or from no commit, "
            f"such as {unclean[0].folder}. Commit, delete their folders and run them again."
        )
    budgets = {run.config["budget"]["name"] for run in runs if replace}
    after = {
        name: run for name, run in before.items() if run.config["budget"]["name"] not in budgets
    }
    after |= {_key(run): run for run in runs}
    first_seed = min(run.config["seed"] for run in after.values())  # the one that figures show
    for run in runs:
        name = DRAWN.get(run.config["names"]["task"])
        if name and run.config["seed"] == first_seed and (run.folder / name).exists():
            kept = path.with_suffix("") / run.folder.name / name
            files.write_bytes(kept, (run.folder / name).read_bytes())
    # The first record's budget is the tables' main one, so budgets keep their order.
    order = [run.config["budget"]["name"] for run in (*before.values(), *runs)]
    write_bundle(
        path, sorted(after.values(), key=lambda run: order.index(run.config["budget"]["name"]))
    )
    folders = [{run.folder.name for run in side.values()} for side in (before, after)]
    for name in folders[0] - folders[1]:
        shutil.rmtree(path.with_suffix("") / name, ignore_errors=True)


def _key(run: Record) -> str:
    return identity.digest(run.identity)


def _is_clean(run: Record) -> bool:
    commit = run.provenance.get("commit")
    return bool(commit) and not str(commit).endswith("-dirty")
