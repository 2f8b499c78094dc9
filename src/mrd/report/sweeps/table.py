"""A table of a user's own sweep, by its rows, columns and metric."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from mrd._core.errors import UserError
from mrd.report import cells, comparison, intervals, notes, origins, tuning
from mrd.report.cells import Grid
from mrd.report.comparison import Column
from mrd.report.intervals import Estimate
from mrd.report.render.table import Heading, Table
from mrd.report.sweeps import runs as sweep
from mrd.report.sweeps.runs import ABSENT, OWNER, Choice, Conditions, Place, Run, Selection, name_of
from mrd.store import records
from mrd.store.records import Record

Leads = list[Estimate | None]  # by column
AVERAGE = "Average"
NO_SELECTION = "Selection: none. Each cell has the one setting that was run, or that --where picks."


class Request(NamedTuple):
    """Rows and columns are options, as on the command line."""

    rows: Sequence[str]
    columns: Sequence[str]
    metrics: Sequence[str]
    filters: Sequence[str] = ()
    against: str | None = None
    choose_on: Sequence[str] = ()
    direction: int = 0  # of the first metric, if the user states it

    @property
    def is_comparison(self) -> bool:
        return self.against is not None or bool(self.choose_on)

    def directions(self) -> dict[str, int]:
        known = {metric: records.direction(metric) for metric in self.metrics}
        return known | ({self.metrics[0]: self.direction} if self.direction else {})


def build(
    name: str,
    request: Request,
    records: Sequence[Record],
    published: Sequence[Record] = (),
    tried: Sequence[Record] = (),
) -> Table:
    """`tried` has all of the user's runs, which show whether a row was tuned."""
    every = _with_a_metric(request, records, published)
    selection = _selection(request, every)
    wanted = sweep.conditions("--where", request.filters, every)
    considered = sweep.matching(every, wanted, selection.on if selection else {})
    request = _with_implied_axes(request, considered, wanted, selection)
    choices = selection.choose(considered, request.rows, request.columns) if selection else {}
    scored = (
        [run for choice in choices.values() for run in choice.runs] if selection else considered
    )
    if not scored:
        raise UserError(
            f"The settings that are best on {selection} have run nowhere else. Run them there: "
            + "; ".join(f"{name_of(row)} with {choice.settings}" for row, choice in choices.items())
        )
    if mixed := origins.mixed_files(run.record for run in scored):
        raise UserError(
            f"These runs read different versions of {mixed[0]}. Run the earlier ones again and "
            "delete their old folders, or choose with --where key=value."
        )
    grid = sweep.into_cells(scored, request.rows, request.columns)
    rows = sweep.in_order([*choices, *(row for row, _ in grid.cells)])
    rival = None if request.against is None else sweep.row_named(request.against, rows)
    seen = {run.record.folder for run in considered}
    unseen = [run for run in tried if run.folder not in seen]
    of_row = {row: [run for run in scored if run.place(request.rows) == row] for row in rows}
    tuned = {row: _tuned(of_row[row], unseen, choices.get(row)) for row in rows}
    rule = selection.rule() if selection else NO_SELECTION

    budgets = origins.distinct(run.config["budget"]["name"] for run in grid.runs)
    title = [f"{', '.join(map(_spelt, request.metrics))} in {name}", *sweep.stated(wanted)]
    title = [part for part in title if not part.startswith("budget=")] + [f"at budget={budgets}"]
    labels = [[*map(str, row)] for row in rows]
    table = Table(", ".join(title), [*request.rows], labels, [])
    if selection:
        table = table.with_column("Chosen settings", [choices[row].settings for row in rows])
        table = table.with_column("Tried", [str(choices[row].tried) for row in rows])
    for column in (columns := _columns(request, grid)):
        table = table.with_column(column.heading, [column.score(grid, row) for row in rows])
    leads: dict[Place, Leads] = {
        row: [column.lead(grid, row, rival) for column in columns if rival not in (None, row)]
        for row in rows
    }
    data = []
    for run in scored:
        row, axes = run.place(request.rows), (*request.rows, *request.columns)
        line = cells.line(run.record, **{key: run.options.get(key) for key in axes})
        if request.is_comparison:
            line |= {"selection": rule, "tuned_on_scored_labels": tuned[row]}
        line |= {"chosen_settings": choices[row].settings} if selection else {}
        line |= {} if rival is None else {"against": name_of(rival)}
        for column, lead in zip(columns, leads[row], strict=False):
            if lead and run.place(request.columns) in column.data:
                suffix = "_average_lead" if len(column.data) > 1 else "_lead"
                line |= comparison.lead_data(lead, column.metric + suffix)
        data.append(line)

    texts = _notes(request, grid)
    brief = [
        text for text in texts if text.startswith(("Mean", "All runs", "Materials", "Batch-norm"))
    ]
    texts += [rule] * request.is_comparison
    if rival is not None:
        table = _with_leads(table, leads, columns)
        said = _on_leads(request, _in_prose(rival), filter(None, chain(*leads.values())), grid)
        texts, brief = texts + said, brief + said
    texts += _tuning_notes(tuned, or_none=request.is_comparison)
    brief += [f"Settings were chosen on {selection}."] * bool(selection)
    brief += [tuning.DISCLOSURE] * any(tuned.values())
    return table._replace(notes=texts, data=data, footnote=" ".join(brief))


def _with_a_metric(
    request: Request, own: Sequence[Record], published: Sequence[Record]
) -> list[Run]:
    for metric in request.metrics:
        if not any(metric in run.metrics for run in (*published, *own)):
            names = (key for run in (*published, *own) for key in run.metrics if "@" not in key)
            known = origins.distinct(names)
            raise UserError(f"No finished run has the metric {metric!r}. These exist: {known}.")
    runs = [
        Run(run, origins.options(run) | {"row": run.row, OWNER: owner})
        for owner, of_owner in (("published", published), (origins.YOURS, own))
        for run in of_owner
        if run.metrics.keys() & request.metrics
    ]
    sweep.require_options(runs, [*request.rows, *request.columns])
    return runs


def _selection(request: Request, runs: Sequence[Run]) -> Selection | None:
    if not request.choose_on:
        return None
    metric = request.metrics[0]
    if not (direction := request.directions()[metric]):
        raise UserError(f"Is a higher {metric} better? Add --best highest or --best lowest.")
    return Selection(sweep.conditions("--choose-on", request.choose_on, runs), metric, direction)


def _with_implied_axes(
    request: Request, runs: Sequence[Run], wanted: Conditions, selection: Selection | None
) -> Request:
    """What the user has asked to see never shares a cell, and nor do published runs and theirs.

    Data gets columns, and anything else rows, unless it is to be chosen among.
    """
    rows, columns = [*request.rows], [*request.columns]
    if sweep.is_varied(OWNER, runs) and OWNER not in rows + columns:
        rows.append(OWNER)
    for key in wanted:
        is_averaged = key in ("seed", sweep.DRAW) or (selection and not sweep.is_about_data(key))
        if not is_averaged and sweep.is_varied(key, runs, rows + columns):
            (columns if sweep.is_about_data(key) else rows).append(key)
    if request.is_comparison:
        deciding = selection.on if selection else {}
        named = [key for key in deciding if sweep.is_about_data(key) and key not in rows + columns]
        columns += sorted([*named, *sweep.data_options(runs, [*rows, *columns, *named])])
    return request._replace(rows=rows, columns=columns)


def _spelt(metric: str) -> str:
    return metric.upper() if len(metric) <= 3 and records.direction(metric) else metric


def _in_prose(row: Place) -> str:
    return re.sub(f",(published|{origins.YOURS})$", r" (\1)", name_of(row))


def _heading(request: Request, place: Place) -> str:
    return ", ".join(map("{}={}".format, request.columns, place))


def _columns(request: Request, grid: Grid) -> list[Column]:
    places = sweep.in_order(column for _, column in grid.cells)
    groups = {_heading(request, place): [place] for place in places}
    if request.is_comparison and len(places) > 1 and all(map(sweep.is_about_data, request.columns)):
        groups[AVERAGE] = places
    columns = []
    for group, data in groups.items():
        for metric, direction in request.directions().items():
            text = ", ".join(filter(None, [group, metric * (len(request.metrics) > 1)])) or metric
            heading = Heading(re.sub(r"\bdataset[.\w]*=", "", group), _spelt(metric), text)
            columns.append(Column(heading, data, metric, digits=None, direction=direction))
    return columns


def _with_leads(table: Table, leads: Mapping[Place, Leads], columns: Sequence[Column]) -> Table:
    """Each row's leads go beneath its scores, which keeps the table narrow enough to print."""
    lines, start = [], len(table.header) - len(columns)
    for line, by_column in zip(table.rows, leads.values(), strict=True):
        lines.append([*line[:start], "score", *line[start:]])
        if any(by_column):
            texts = (comparison.lead_text(lead) if lead else ABSENT for lead in by_column)
            lines.append([*[""] * start, "lead", *texts])
    return table._replace(header=[*table.header[:start], "", *table.header[start:]], rows=lines)


def _on_leads(request: Request, name: str, leads: Iterable[Estimate], grid: Grid) -> list[str]:
    is_signed = all(request.directions().values())
    meaning = "; above 0 is better" if is_signed else ", as the row's score minus that one's"
    texts = [f"Leads are over {name}, on the seeds that both rows have{meaning}."]
    kinds = {lead.over for lead in leads if lead.data_sets == 1 and math.isfinite(lead.error)}
    if kinds:
        level, over = f"{intervals.CONFIDENCE:.0%}", " and ".join(sorted(kinds))
        texts.append(
            f"Brackets hold {level} t intervals over {over}, each uncorrected for the others."
        )
    if intervals.SEEDS in kinds and any(run.task == "TextClustering" for run in grid.runs):
        texts.append("Runs with no halves of the documents give intervals that are too narrow.")
    return texts


def _tuned(runs: Sequence[Run], unseen: Sequence[Record], choice: Choice | None) -> str:
    """In what ways a row was tuned on the labels that score it."""
    ours = tuning.by_us(run.record for run in runs)
    ways = [f"by mrd's defaults ({'; '.join(ours)})"] if ours else []
    own = [run.record for run in runs if run.options[OWNER] == origins.YOURS]
    if count := tuning.settings_tried(own, unseen):
        ways.append(f"by you, if this is the best of the {count} settings that you ran on them")
    if choice and choice.saw_scored_labels:
        ways.append("by this selection, whose runs had the same data")
    return ", and ".join(ways)


def _tuning_notes(tuned: dict[Place, str], *, or_none: bool) -> list[str]:
    texts = [
        f"Tuned on the scored labels {way}: "
        + "; ".join(_in_prose(row) for row in tuned if tuned[row] == way)
        + "."
        for way in dict.fromkeys(filter(None, tuned.values()))
    ]
    none = "No row was tuned on the scored labels, as far as the records show."
    return texts or ([none] if or_none else [])


def _notes(request: Request, grid: Grid) -> list[str]:
    names = {place: (_in_prose(place[0]), _heading(request, place[1])) for place in grid.cells}
    named = Grid({names[place]: grid.cells[place] for place in sweep.in_order(grid.cells)})
    axes = {*request.rows, *request.columns}
    shown = axes | ({"dataset.path"} if "dataset" in axes else set())
    unseen = {"dataset", "dataset.path", "budget"} & {*origins.differing_options(grid.runs)} - shown
    differing = [f"The cells also differ in {', '.join(sorted(unseen))}."] if unseen else []
    if kinds := origins.distinct(run.config["task"].get("statistics", "") for run in grid.runs):
        differing.append(f"Batch-norm statistics: {kinds}, unless the metric names others.")
    return notes.origin(named) + notes.warnings(named) + differing
