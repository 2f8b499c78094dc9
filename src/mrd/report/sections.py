"""An experiment's tables, from the published records and a user's own."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mrd.report import cells, origins, settings, tuning
from mrd.report.cells import Grid
from mrd.report.experiments.catalogue import EXPERIMENTS
from mrd.report.render.document import Section
from mrd.report.render.table import Table
from mrd.store import progress, records
from mrd.store.records import Record

YOURS = "yours"
BEYOND_THE_PAPER = "†"  # in the name of a row
# Runs that may be compared, under their mark. Published runs at their first budget have none, and
# at another budget "budget=<name>". The marks of a user's runs start with YOURS.
Series = dict[str, list[Record]]


def at_budget(found: list[Record], budget: str | None) -> list[Record]:
    """The runs at one budget, which by default is that of the last run."""
    budget = budget or (found[-1].config["budget"]["name"] if found else None)
    return [record for record in found if record.config["budget"]["name"] == budget]


def arrange(published: list[Record], own: list[Record], budget: str | None = None) -> Series:
    """A user's runs stand beside the published ones, and never in their place."""
    if budget:
        published, own = at_budget(published, budget), at_budget(own, budget)
    if not published:
        return {"": at_budget(own, None)} if own else {}
    series: Series = {}
    for owner, runs in (("", published), (YOURS, own)):
        for run in runs:
            name = run.config["budget"]["name"]
            marks = [
                owner,
                f"budget={name}" if name != published[0].config["budget"]["name"] else "",
            ]
            if cells.is_generated(run):
                marks.append("generated data")
            series.setdefault(", ".join(filter(None, marks)), []).append(run)
    return series


def marked(text: str, mark: str) -> str:
    return f"{text} ({mark})".strip() if mark else text


def grid_of(name: str, runs: list[Record]) -> Grid:
    experiment = EXPERIMENTS[name]
    return cells.grid((one for one in runs if one.task == experiment.task), experiment.column)


def build(name: str, series: Series, tried: Sequence[Record] = ()) -> list[Section]:
    """Each further budget of the published runs has tables of its own, such as table2-extended.

    `tried` has all of a user's runs, which show whether their rows were tuned.
    """
    budgets = {mark: runs[0].config["budget"]["name"] for mark, runs in series.items() if runs}
    apart = {budget for mark, budget in budgets.items() if mark == f"budget={budget}"}
    tables: dict[str, list[Record]] = {}
    for mark, budget in budgets.items():
        ending, said = (f"-{budget}", f"budget={budget}") if budget in apart else ("", "")
        shown = ", ".join(part for part in mark.split(", ") if part != said)
        runs = (run._replace(row=marked(run.row, shown)) for run in series[mark])
        tables.setdefault(ending, []).extend(runs)
    return [one for ending, runs in tables.items() for one in _sections(name, ending, runs, tried)]


def _sections(name: str, ending: str, runs: list[Record], tried: Sequence[Record]) -> list[Section]:
    if not (grid := grid_of(name, runs)).cells:
        return []
    notes = tuning.of_table(grid, tried)
    if any(BEYOND_THE_PAPER in row for row in grid.rows()):
        notes.append(f"{BEYOND_THE_PAPER} Not in the paper: our debiased form of MRD.")
    if mixed := origins.mixed_files(grid.runs):
        notes.append(f"These rows read different versions of {', '.join(mixed)}.")
    notes += origins.precision_notes(grid.cells)
    if revised := origins.revised_code(grid.runs):
        notes.append(f"Some rows are older than a change to {', '.join(revised)}: run them again.")
    if hidden := len(runs) - len(grid.runs):
        notes.append(
            f"Not shown: {hidden} of the runs, which are of another task or have earlier settings "
            "for the same cell. row_name=NAME gives a run a row of its own."
        )
    sections = []
    experiment = EXPERIMENTS[name]
    for suffix, make in experiment.tables.items():
        if (made := make(grid)) is None:
            continue
        table, figure = (made, None) if isinstance(made, Table) else made
        table = table._replace(notes=table.notes + notes)
        sections.append(Section(name + suffix + ending, table, figure, is_detail=bool(suffix)))
    if sections and experiment.lists_settings:
        sections.append(Section(f"{name}-settings{ending}", settings.table(grid), is_detail=True))
    return sections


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
