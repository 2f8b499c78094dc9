"""Atomic writes and checksums."""

import csv
import hashlib
import io
import json
import os
import re
import stat
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePath, PurePosixPath

from filelock import FileLock

# What operating systems and archivers leave in people's folders, besides names starting with a dot.
CLUTTER = ("__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")
# The hidden file that marks a folder of outputs, and what the commands write in such a folder.
OUTPUTS_MARK = ".mrd-outputs"
OUTPUTS = {"cache", "experiments", "figures", "outdated", "runs", "tables", "wandb"}
OUTPUTS |= {"multirun.yaml", "optimization_results.yaml"}
OUTPUTS |= {"report.html", "report.md", "report.tex"}
# This matches text that a spreadsheet would run as a formula, but not a signed number.
_FORMULA = re.compile(r"(?![+-][\d.,]+(?:[eE][+-]?\d+)?\Z)(?:\s*[=+\-@]|[\t\r])")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` only if the block finishes.

    A file that is replaced keeps its mode and group, and a new one follows the umask, whatever
    the writer does. A symbolic link stays, and the file that it points to is replaced.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    replaced = path.stat() if path.exists() else None
    # The suffix stays last, because writers choose a format by it.
    temporary = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        # The new content of a private file must not be readable while it is being written.
        temporary.touch(0o600 if replaced else 0o666, exist_ok=False)
        wanted = replaced or temporary.stat()
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        _give_access(temporary, wanted)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _give_access(path: Path, wanted: os.stat_result) -> None:
    """Only what differs is set, as some file systems refuse every such change."""
    present = path.stat()
    if present.st_gid != wanted.st_gid:
        with suppress(PermissionError):  # Only a group's members may give it a file.
            os.chown(path, -1, wanted.st_gid)
    if present.st_mode != wanted.st_mode:
        path.chmod(stat.S_IMODE(wanted.st_mode))


def remove_unfinished(folder: Path, pattern: str) -> None:
    """What `atomic` left of such files when it was killed. Nothing may be writing them now."""
    where, _, name = pattern.rpartition("/")
    for path in folder.glob(f"{where or '.'}/.{'[0-9a-f]' * 32}.{name}"):
        path.unlink(missing_ok=True)


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """One process at a time works on `path`. The system frees the lock of one that dies."""
    with FileLock(path.with_name(f".{path.name}.lock")):
        remove_unfinished(path.parent, path.name)
        yield


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_rows(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    write_bytes(path, as_csv(rows))


def as_csv(rows: Sequence[Mapping[str, object]]) -> bytes:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""

    def inert(value: object) -> object:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False, default=str)
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    names = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(inert, names))
    writer.writerows([inert(row.get(name)) for name in names] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def is_hidden(name: PurePath) -> bool:
    return any(part.startswith(".") or part in CLUTTER for part in name.parts)


def mark_as_outputs(folder: Path) -> None:
    with suppress(OSError):  # Finished runs may be kept where nothing can be written.
        folder.mkdir(parents=True, exist_ok=True)
        (folder / OUTPUTS_MARK).touch()


def visible(folder: Path) -> list[PurePosixPath]:
    """The files at any depth, through links, relative to the folder and sorted.

    Hidden files are left out, and so are our own outputs, which may lie among a user's inputs.
    """
    names, seen = [], set()
    for root, folders, file_names in os.walk(folder, followlinks=True):
        seen.add(Path(root).resolve())
        ours = OUTPUTS if OUTPUTS_MARK in file_names else set()
        folders[:] = [
            name
            for name in sorted({*folders} - ours)
            if not is_hidden(PurePath(name)) and Path(root, name).resolve() not in seen
        ]
        names += [
            PurePosixPath(Path(root, name).relative_to(folder)) for name in {*file_names} - ours
        ]
    return sorted(name for name in names if not is_hidden(name))


def checksum(path: Path) -> str:
    """A file's SHA-256. A folder's covers the names and content of its visible files."""
    if path.is_dir():
        listing = [(str(name), checksum(path / name)) for name in visible(path)]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()
    status = path.stat()
    return _checksum(path.resolve(), status.st_size, status.st_ctime_ns)


@cache
def _checksum(path: Path, size: int, changed: int) -> str:
    """The size and time are here to expire the cache."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
