"""Which rows were tuned on the labels that score them: by us, or by a user's own sweeps."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from mrd._core.errors import UserError
from mrd.report import cells
from mrd.report.catalogue import EXPERIMENTS
from mrd.report.cells import Grid
from mrd.store import records
from mrd.store.records import Record

DISCLOSURE = "Some settings were chosen on the scored labels."
_CHANGES = re.compile(r", [\w./]+=[^()]*[^() ]")  # as ", tau=7" in a row's name


def every_run(outputs: Path) -> list[Record]:
    """All finished runs. Those in one of our tables have their row there."""
    by_folder = {}
    for folder in records.folders(outputs, None):
        with suppress(UserError):  # A damaged record need not stop the tables of other runs.
            if run := records.read(folder):
                by_folder[folder] = run
    for name in EXPERIMENTS:
        with suppress(UserError):
            by_folder |= {run.folder: run for run in records.finished(outputs, name)}
    return [*by_folder.values()]


def scored_on(run: Record) -> Hashable:
    """The data whose labels gave the run's scores."""
    return cells.data_of(run), run.config["task"].get("held_out"), cells.is_generated(run)


def _family(run: Record) -> Hashable:
    """Runs of one method on the same data, which differ only in their settings."""
    method = run.config["task"].get("method"), (run.identity["distance"] or {}).get("_target_")
    return run.task, run.config["budget"]["name"], method, scored_on(run)


def _settings(run: Record) -> str:
    return json.dumps([run.identity["task"], run.identity["distance"]], sort_keys=True)


def settings_tried(shown: Iterable[Record], others: Iterable[Record]) -> int:
    """The most settings that the shown runs' method had on one data set; 0 if others add none."""
    own, further = defaultdict[Hashable, set[str]](set), defaultdict[Hashable, set[str]](set)
    for run in shown:
        own[_family(run)].add(_settings(run))
    for run in others:
        if (family := _family(run)) in own and _settings(run) not in own[family]:
            further[family].add(_settings(run))
    return max((len(own[family] | more) for family, more in further.items()), default=0)


def by_us(runs: Iterable[Record]) -> list[str]:
    """Which of the defaults that these runs start from we chose on their labels."""
    protocols = {
        experiment.task: experiment.claims[0].protocol
        for experiment in EXPERIMENTS.values()
        if experiment.claims
    }
    real = (run for run in runs if run.task in protocols and not cells.is_generated(run))
    return [*dict.fromkeys(text for run in real for text in protocols[run.task].tuned(run))]


def of_table(grid: Grid, tried: Sequence[Record]) -> list[str]:
    """The note on a user's rows in one of our tables, which has its own note on ours."""
    folders, methods = {run.folder for run in tried}, defaultdict[str, list[Record]](list)
    for run in grid.runs:
        if run.folder in folders:
            methods[_CHANGES.sub("", run.row)].append(run)
    names = {run.folder: _CHANGES.sub("", run.row) for run in tried}
    counts = []
    for method, runs in methods.items():
        # A row with another name, such as "DANN with BN", is a method of its own.
        variants = (run for run in tried if names[run.folder] in ("", names[runs[0].folder]))
        if count := settings_tried([run for run in runs if run.row == runs[0].row], variants):
            counts.append(f"{method}, with {count} settings")
    opening = "Tuned on the scored labels, if you report the best of what you ran on them"
    return [f"{opening}: {'; '.join(counts)}."] if counts else []
