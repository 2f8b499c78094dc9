"""The one rule for a file that a command writes among the user's own.

An input, or a file of a run, is never replaced. Any other file is replaced only if mrd wrote it and
nobody has changed it since. To know that, a hidden receipt beside each output holds its checksum. A
file that has no receipt, as after it was copied, is kept.
"""

import glob
import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mrd._core.errors import UserError
from mrd.store import files, records


class Inputs(NamedTuple):
    """What a command reads. A checksum finds a run's input, wherever that has moved to."""

    paths: Collection[Path] = ()
    checksums: Collection[str] = ()


def inputs_of(run: Path, *paths: Path) -> Inputs:
    """The inputs of a command that reads a run, or a file in its folder, and these paths."""
    folder = run.parent if run.is_file() else run
    if (record := records.read(folder)) is None:
        return Inputs([run, *paths])
    return Inputs(paths, [*record.provenance["data"].values()])


class Destination(NamedTuple):
    path: Path
    inputs: Inputs = Inputs()
    alternative: str = "name another file with --out"

    def check(self) -> None:
        """Raises unless the file may be written. Call it before the work, to refuse quickly."""
        if self.path.exists() and (objection := self._objection()):
            raise UserError(f"{self.path} {objection}")

    def write(self, content: bytes) -> None:
        self.check()
        # The receipt comes first and covers both contents, so it holds wherever a write stops.
        checksums = [hashlib.sha256(content).hexdigest()]
        if self.path.exists():
            checksums.append(files.checksum(self.path))
        receipt = ("\n".join(checksums) + "\n").encode()
        for path, written in ((_receipt(self.path), receipt), (self.path.resolve(), content)):
            files.remove_unfinished(path.parent, glob.escape(path.name))
            files.write_bytes(path, written)

    def _objection(self) -> str | None:
        path, instead = self.path, f"To go on, {self.alternative}."
        if not path.is_file():
            return f"is no ordinary file. {instead}"
        if any(source.exists() and path.samefile(source) for source in self.inputs.paths):
            return f"is an input of this command, and is never replaced. {instead}"
        if self.inputs.checksums and files.checksum(path) in self.inputs.checksums:
            return f"is an input of the run, and is never replaced. {instead}"
        remedy = f"so it is kept. Move or delete it, or {self.alternative}."
        if (receipt := _receipt(path)).exists():
            is_unchanged = files.checksum(path).encode() in receipt.read_bytes().split()
            if not is_unchanged and path.stat().st_size:
                return f"has changed since mrd wrote it, {remedy}"
        elif run := run_that_owns(path):
            return f"is a file of the run {run.name}, and is never replaced. {instead}"
        elif path.stat().st_size:
            return f"has no receipt to show that mrd wrote it, {remedy}"
        return None


def run_that_owns(path: Path) -> Path | None:
    for folder in path.resolve().parents:
        # Other programs write files called result.json too.
        with suppress(UserError, OSError):
            if records.read(folder):
                return folder
    return None


def _receipt(path: Path) -> Path:
    target = Path(os.path.realpath(path))
    return target.with_name(f".{target.name}.mrd")
