"""An experiment's tables, from the published records and a user's own."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mrd.report import cells, notes, origins, tuning
from mrd.report.catalogue import EXPERIMENTS
from mrd.report.cells import Grid, is_generated
from mrd.report.claims import Experiment
from mrd.report.origins import YOURS
from mrd.report.render.document import Section
from mrd.report.render.table import Table
from mrd.store import progress, records
from mrd.store.records import Record

LEADING = ("", "-details")  # the suffixes of the tables that carry the notes on all the runs
# Runs that may be compared, under their mark. Published runs at their first budget have none, and
# at another budget "budget=<name>". The marks of a user's runs start with YOURS.
Series = dict[str, list[Record]]


def at_budget(runs: list[Record], budget: str | None) -> list[Record]:
    """The runs at one budget, which by default is that of the last run."""
    budget = budget or (runs[-1].config["budget"]["name"] if runs else None)
    return [record for record in runs if record.config["budget"]["name"] == budget]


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
            is_usual = name == published[0].config["budget"]["name"]
            marks = owner, f"budget={name}" * (not is_usual), "generated data" * is_generated(run)
            series.setdefault(", ".join(filter(None, marks)), []).append(run)
    return series


def grid_of(name: str, runs: list[Record]) -> Grid:
    experiment = EXPERIMENTS[name]
    return cells.grid((run for run in runs if run.task == experiment.task), experiment.column)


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
        runs = (run._replace(row=origins.marked(run.row, shown)) for run in series[mark])
        tables.setdefault(ending, []).extend(runs)
    built = [
        section
        for ending, runs in tables.items()
        for section in _sections(name, ending, runs, tried)
    ]
    grids = {mark: grid_of(name, runs) for mark, runs in series.items()}
    across = EXPERIMENTS[name].across_budgets(grids)
    return [*built, Section(f"{name}-budgets", across)] if across else built


def _sections(name: str, ending: str, runs: list[Record], tried: Sequence[Record]) -> list[Section]:
    experiment, sections = EXPERIMENTS[name], []
    if not (grid := grid_of(name, runs)).cells:
        return []
    warnings = notes.warnings(grid) + (by_the_user := tuning.of_table(grid, tried))
    if hidden := len(runs) - len(grid.runs):
        warnings.append(
            f"Not shown: {hidden} of the runs, which are of another task or have earlier settings "
            "for the same cell. row_name=NAME gives a run a row of its own."
        )
    further = {"-settings": notes.settings_table(grid)} if experiment.lists_settings else {}
    tuned, lines = "; ".join(tuning.by_us(grid.firsts)), _lines(grid, experiment)
    origin = notes.origin(grid, materials=experiment.lists_materials)
    origin += [f"Chosen with the scored labels in view: {tuned}."] * bool(tuned)
    for suffix, table in {**experiment.tables(grid), **further}.items():
        if table is None:
            continue
        if table.methods_in:  # A paper's layout leaves the long notes to its second table.
            disclosure = f" {tuning.DISCLOSURE}" if tuned or by_the_user else ""
            table = table._replace(footnote=table.footnote + disclosure)
            table = table.with_notes(f"{name}-details{ending} has every row, and the notes.")
        else:
            budget = grid.runs[0].config["budget"]["name"]
            table = table._replace(title=f"{table.title}, at budget={budget}")
            table = table.with_notes(*origin * (suffix in LEADING), *notes.on_marks(table.rows))
        figures = {key and key + ending: figure for key, figure in table.figures.items()}
        table = table._replace(data=table.data or lines, figures=figures)
        table = table.with_notes(*warnings * (suffix in LEADING))
        sections.append(Section(name + suffix + ending, table, is_detail=bool(suffix)))
    return sections


def _lines(grid: Grid, experiment: Experiment) -> list[dict[str, object]]:
    labels = (
        zip(experiment.labels, (run.row, experiment.column(run)), strict=False) for run in grid.runs
    )
    return [cells.line(run, **dict(pairs)) for run, pairs in zip(grid.runs, labels, strict=True)]


def explain_gaps(table: Table, outputs: Path, experiment: str | None) -> Table:
    """Adds a note on the runs that were asked for and have not finished."""
    reasons = Counter(
        ": ".join(filter(None, [state, progress.read_note(folder).reason]))
        for folder in records.folders(outputs, experiment)
        if (state := progress.state(folder)) != progress.DONE
    )
    if reasons:
        listed = "; ".join(f"{count} {text}" for text, count in reasons.most_common(5))
        return table.with_notes(f"Unfinished runs: {listed}")
    if any(cells.NOT_RUN in row for row in table.rows):
        return table.with_notes("Not run: no job for that cell was launched at this budget.")
    return table
