"""The state of a run that has no record yet.

<run>/.lock          held by the one process that works on the run
<run>/progress.json  how the run was asked for, what it started from, and why it has not finished
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from mrd.store import files, migrations, records

NOTE, LOCK = "progress.json", ".lock"
STATES = ("done", "running", "interrupted", "failed", "damaged", "skipped", "to do")
DONE, RUNNING, INTERRUPTED, FAILED, DAMAGED, SKIPPED, TO_DO = STATES


class Note(NamedTuple):
    label: str
    state: str
    reason: str
    basis: Mapping[str, Any] = {}  # The data and the code that its checkpoints rest on.


def lock(folder: Path) -> FileLock:
    """The system frees this lock when its process dies, however that happens."""
    return FileLock(folder / LOCK)


def note(
    folder: Path, label: str, state: str, reason: str = "", basis: Mapping[str, Any] | None = None
) -> None:
    """Writes why the run has not finished. Without a basis, it keeps that of the last note."""
    basis = read_note(folder).basis if basis is None else basis
    fields = {"format": records.FORMAT, **Note(label, state, reason, basis)._asdict()}
    files.write_text(folder / NOTE, json.dumps(fields))


def read_note(folder: Path) -> Note:
    """A note only informs, so one that is absent or unreadable stops nothing."""
    try:
        fields = migrations.upgraded(json.loads((folder / NOTE).read_bytes()))
        return Note(fields["label"], fields["state"], fields["reason"], fields["basis"])
    except (OSError, ValueError, LookupError, TypeError):
        return Note("", INTERRUPTED if folder.exists() else TO_DO, "")


def state(folder: Path) -> str:
    try:
        if records.read(folder):
            return DONE
    except records.Damaged:
        return DAMAGED
    if (folder / LOCK).exists():
        try:
            with lock(folder).acquire(blocking=False):
                pass
        except Timeout:
            return RUNNING
    return read_note(folder).state
