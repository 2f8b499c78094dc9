"""The files that runs leave and reports read.

outputs/runs/<task>/<run>/result.json   a finished run; written last, and atomically
outputs/experiments/<name>/<run>.json   says that an experiment asked for that run, and when
results/<name>.jsonl                    an experiment's records, bundled for the repository
"""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mrd._core.errors import UserError
from mrd.store import files

FORMAT = 1
RESULT = "result.json"
CHECKPOINTS = "checkpoints"  # a folder, which the runner removes once the run is recorded
GRID = "samples.png"  # of a GAN run
SAMPLES = "samples.npz"  # of a toy run: the arrays `real` and `generated`


class Record(NamedTuple):
    folder: Path
    config: dict[str, Any]
    metrics: dict[str, float]
    seconds: float
    provenance: dict[str, Any]


def _fields(record: Record) -> dict[str, Any]:
    return {"format": FORMAT} | {name: getattr(record, name) for name in Record._fields[1:]}


def write(record: Record) -> None:
    text = json.dumps(_fields(record), indent=2, allow_nan=False)
    files.write_text(record.folder / RESULT, text + "\n")


def read(folder: Path) -> Record | None:
    """None if the run has not finished."""
    if not (folder / RESULT).exists():
        return None
    return Record(folder, *_load(folder / RESULT, Record._fields[1:]))


def enrol(outputs: Path, experiment: str, folder: Path) -> None:
    entry = {"format": FORMAT, "run": folder.relative_to(outputs).as_posix(), "time": time.time()}
    files.write_text(
        outputs / "experiments" / experiment / f"{folder.name}.json", json.dumps(entry)
    )


def folders(outputs: Path, experiment: str | None) -> list[Path]:
    """The experiment's runs, ending with the one that it asked for last; or every run."""
    if experiment is None:
        return sorted(outputs.glob("runs/[!.]*/[!.]*/"))
    paths = (outputs / "experiments" / experiment).glob("[!.]*.json")
    return [outputs / run for _, run in sorted(_load(path, ("time", "run")) for path in paths)]


def finished(outputs: Path, experiment: str | None) -> list[Record]:
    return [record for folder in folders(outputs, experiment) if (record := read(folder))]


def write_bundle(path: Path, records: Iterable[Record]) -> None:
    """Each line is a record, with the name of its run."""
    lines = (json.dumps({"run": one.folder.name, **_fields(one)}) + "\n" for one in records)
    files.write_text(path, "".join(lines))


def read_bundle(path: Path) -> list[Record]:
    """A run's pictures, if any were kept, are in the folder that has the bundle's stem."""
    keys = ("run", *Record._fields[1:])
    entries = (_parse(line, path, keys) for line in path.read_bytes().splitlines())
    return [Record(path.with_suffix("") / run, *fields) for run, *fields in entries]


def _load(path: Path, keys: tuple[str, ...]) -> list[Any]:
    return _parse(path.read_bytes(), path, keys)


def _parse(content: bytes, path: Path, keys: tuple[str, ...]) -> list[Any]:
    try:
        fields = json.loads(content)
        if fields["format"] == FORMAT:
            return [fields[key] for key in keys]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error!r}). Delete it and repeat the run.") from error
    raise UserError(
        f"{path} has format {fields['format']}, and this release reads {FORMAT}. Upgrade mrd."
    )
