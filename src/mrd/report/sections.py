"""Each experiment's tables and figures, built from its records."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from mrd.report import cells
from mrd.report.papers import choices, figure1, figure2, robustness, rsd, table1, table2, table3
from mrd.report.render.table import Table
from mrd.store import progress, records
from mrd.store.records import Record


class Section(NamedTuple):
    name: str  # of its files
    table: Table
    figure: Figure | None = None


BUILDERS: dict[str, Callable[[list[Record]], list[Section]]] = {
    "figure1": lambda runs: [Section("figure1", *figure1.build(runs))],
    "robustness": lambda runs: [Section("robustness", robustness.build(runs))],
    "figure2": lambda runs: [Section("figure2", *figure2.build(runs))],
    "table1": lambda runs: [Section("table1", table1.build(runs))],
    "table1-choices": lambda runs: [Section("table1-choices", choices.build(runs))],
    "table2": lambda runs: [Section("table2", *table2.build(runs))],
    "table3": lambda runs: [
        Section("table3", table3.build(runs)),
        Section("table3-weights", table3.by_weight(runs)),
    ],
    "rsd-table1": lambda runs: [Section("rsd-table1", rsd.table1(runs))],
    "rsd-table2": lambda runs: [Section("rsd-table2", rsd.table2(runs))],
    "rsd-norms": lambda runs: [Section("rsd-norms", *rsd.norms(runs))],
}


def at_budget(found: list[Record], budget: str | None) -> list[Record]:
    """By default, the budget of the last run."""
    budget = budget or (found[-1].config["budget"]["name"] if found else None)
    return [record for record in found if record.config["budget"]["name"] == budget]


def explain_gaps(table: Table, outputs: Path, experiment: str | None) -> Table:
    """Adds a note on the runs that were asked for and have not finished."""
    reasons = Counter(
        ": ".join(filter(None, [state, progress.read_note(folder).reason]))
        for folder in records.folders(outputs, experiment)
        if (state := progress.state(folder)) != progress.DONE
    )
    if reasons:
        listed = "; ".join(f"{count} {text}" for text, count in reasons.most_common(5))
        return table.with_note(f"Unfinished runs: {listed}")
    if any(cells.NOT_RUN in row for row in table.rows):
        return table.with_note("Not run: no job for that cell was launched at this budget.")
    return table
