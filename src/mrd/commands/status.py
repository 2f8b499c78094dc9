"""The `mrd-status` command: which runs are done, running or failed, and why."""

import argparse
from collections import Counter
from pathlib import Path

from mrd._core import terminal
from mrd._core.errors import UserError
from mrd._core.options import expanded
from mrd.store import progress, records

REMEDY = f"Its {records.RESULT} cannot be read. Delete that file, and repeat the run."


def main() -> None:
    terminal.prepare()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", nargs="?", help="default: every run")
    parser.add_argument(
        "--outputs", type=Path, default=Path("outputs"), help="the runs' paths.outputs"
    )
    parser.add_argument("--all", action="store_true", help="list the finished runs too")
    arguments = parser.parse_args()
    try:
        folders = records.folders(expanded(arguments.outputs), arguments.experiment)
        states = {folder: progress.state(folder) for folder in folders}
    except (UserError, OSError) as error:
        terminal.fail(f"mrd-status: {error}")
    for folder, state in sorted(states.items(), key=lambda item: progress.STATES.index(item[1])):
        if state != progress.DONE or arguments.all:
            note = progress.read_note(folder)
            terminal.show(f"{state:12} {folder}")
            reason = REMEDY if state == progress.DAMAGED else note.reason
            for text in filter(None, [note.label, reason]):
                terminal.show(" " * 12, text)
    counts = Counter(states.values())
    summary = ", ".join(f"{counts[state]} {state}" for state in progress.STATES if counts[state])
    terminal.show(summary or f"No such runs in {arguments.outputs}.")
