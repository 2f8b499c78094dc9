"""What the report needs to know about an experiment."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mrd.report.cells import Grid
from mrd.report.claims import Claim
from mrd.report.render.table import Table
from mrd.store.records import Record


class Experiment(NamedTuple):
    name: str
    title: str  # of its chapter in the report
    task: str  # The class of its task. Runs of any other task are kept out of its tables.
    column: Callable[[Record], str]
    # Its tables, by their files' suffix. The main one has none, and the report folds the others
    # away. A table is None if it has no runs of its own to show.
    tables: Callable[[Grid], Mapping[str, Table | None]]
    labels: tuple[str, ...]  # what its CSV calls a run's row, and its column if that tells anything
    claims: Sequence[Claim] = ()
    lists_settings: bool = False  # Whether its rows' settings get a table of their own.
    lists_materials: bool = True  # Whether a note names them, or else one of its tables does.
