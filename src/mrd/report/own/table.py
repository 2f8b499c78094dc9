"""A table of a user's own sweep, by its rows, columns and metric."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from mrd._core.errors import UserError
from mrd.report import cells, origins, seeds, tuning
from mrd.report.cells import Cell, Row
from mrd.report.own import leads
from mrd.report.own import runs as sweep
from mrd.report.own.leads import Lead
from mrd.report.own.runs import ABSENT, OWNER, Place, Run
from mrd.report.own.selection import Choice, Selection
from mrd.report.render.table import Table
from mrd.store.records import Record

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
        known = {metric: cells.direction(metric) for metric in self.metrics}
        return known | ({self.metrics[0]: self.direction} if self.direction else {})


class Layout(NamedTuple):
    cells: dict[tuple[Place, Place], Cell]
    rows: list[Place]
    columns: dict[str, list[Place]]  # by heading; the average has several

    def line(self, row: Place, heading: str) -> Row:
        return [self.cells.get((row, column), []) for column in self.columns[heading]]

    def runs(self, row: Place) -> list[Record]:
        return [run for (name, _), cell in self.cells.items() if name == row for run in cell]


Leads = dict[tuple[Place, str, str], Lead]  # by row, heading and metric


def build(
    name: str,
    request: Request,
    records: Sequence[Record],
    published: Sequence[Record] = (),
    tried: Sequence[Record] = (),
) -> Table:
    """`tried` has all of the user's runs, which show whether a row was tuned."""
    considered = _matching(request, records, published)
    request = _with_implied_axes(request, considered)
    selection = _selection(request)
    choices = selection.choose(considered, request.rows, request.columns) if selection else {}
    scored = [run for one in choices.values() for run in one.runs] if selection else considered
    kept = [run.record for run in scored]
    if not kept:
        raise UserError(
            f"The settings that are best on {selection} have run nowhere else. Run them there: "
            + "; ".join(f"{leads.name_of(row)} with {one.settings}" for row, one in choices.items())
        )
    if mixed := origins.mixed_files(kept):
        raise UserError(
            f"These runs read different versions of {mixed[0]}. Run the earlier ones again and "
            "delete their old folders, or choose with --where key=value."
        )
    layout = _layout(request, scored, [*choices])
    reference = None if request.against is None else leads.find(request.against, layout.rows)
    found = {} if reference is None else _leads(request, layout, reference)
    seen = {run.record.folder for run in considered}
    unseen = [run for run in tried if run.folder not in seen]
    tuned = {row: _tuned(layout.runs(row), unseen, choices.get(row)) for row in layout.rows}
    rule = selection.rule() if selection else NO_SELECTION

    notes = _notes(request, layout, kept) + ([rule] if request.is_comparison else [])
    if reference is not None:
        are_clusterings = any(run.task == "TextClustering" for run in kept)
        directions = request.directions()
        notes += leads.notes(reference, directions, found.values(), are_clusterings=are_clusterings)
    notes += _tuning_notes(tuned, or_none=request.is_comparison)
    data = []
    for run in scored:
        row, axes = run.place(request.rows), (*request.rows, *request.columns)
        line = cells.line(run.record, **{key: run.options.get(key) for key in axes})
        if request.is_comparison:
            line |= {"selection": rule, "tuned_on_scored_labels": tuned[row]}
        line |= {"chosen_settings": choices[row].settings} if selection else {}
        line |= {} if reference is None else {"against": leads.name_of(reference)}
        data.append(line | _data_of_leads(found, layout, row, run.place(request.columns)))
    budgets = origins.distinct(run.config["budget"]["name"] for run in kept)
    title = [f"{name}: {', '.join(request.metrics)}", *request.filters, f"at budget={budgets}"]
    header, *lines = _lines(request, layout, choices, reference, found)
    return Table(", ".join(title), header, lines, notes, data)


def _matching(request: Request, own: Sequence[Record], published: Sequence[Record]) -> list[Run]:
    for metric in request.metrics:
        if not any(metric in run.metrics for run in (*published, *own)):
            names = (key for run in (*published, *own) for key in run.metrics if "@" not in key)
            known = origins.distinct(names)
            raise UserError(f"No finished run has the metric {metric!r}. These exist: {known}.")
    runs = [
        Run(run, origins.options(run) | {"row": run.row, OWNER: owner})
        for owner, found in (("published", published), ("yours", own))
        for run in found
        if run.metrics.keys() & request.metrics
    ]
    wanted = sweep.conditions("--where", request.filters)
    deciding = sweep.conditions("--choose-on", request.choose_on)
    sweep.require_options(runs, [*request.rows, *request.columns, *wanted, *deciding])
    if not (runs := [run for run in runs if run.has(wanted)]):
        raise UserError(f"No finished run has {' and '.join(request.filters)}.")
    return runs


def _with_implied_axes(request: Request, runs: Sequence[Run]) -> Request:
    """Published runs get rows of their own. In a comparison, each data set gets a column."""
    axes = [*request.rows, *request.columns]
    if len({run.options[OWNER] for run in runs}) > 1 and OWNER not in axes:
        request = request._replace(rows=[*request.rows, OWNER])
    if not request.is_comparison:
        return request
    deciding = sweep.conditions("--choose-on", request.choose_on)
    named = [key for key in deciding if sweep.is_about_data(key) and key not in axes]
    further = sweep.data_options(runs, [*axes, *named])
    return request._replace(columns=[*request.columns, *sorted([*named, *further])])


def _selection(request: Request) -> Selection | None:
    if not request.choose_on:
        return None
    metric = request.metrics[0]
    if not (direction := request.directions()[metric]):
        raise UserError(f"Is a higher {metric} better? Add --best highest or --best lowest.")
    return Selection(sweep.conditions("--choose-on", request.choose_on), metric, direction)


def _layout(request: Request, runs: Sequence[Run], chosen_rows: Sequence[Place]) -> Layout:
    grouped = sweep.into_cells(runs, request.rows, request.columns)
    places = sweep.in_order(column for _, column in grouped)
    columns = {", ".join(map("{}={}".format, request.columns, one)): [one] for one in places}
    if request.is_comparison and len(places) > 1 and all(map(sweep.is_about_data, request.columns)):
        columns[AVERAGE] = places
    return Layout(grouped, sweep.in_order([*chosen_rows, *(row for row, _ in grouped)]), columns)


def _leads(request: Request, layout: Layout, reference: Place) -> Leads:
    found = {
        (row, heading, metric): leads.of(
            layout.line(row, heading), layout.line(reference, heading), metric, direction
        )
        for row, heading in product(layout.rows, layout.columns)
        for metric, direction in request.directions().items()
        if row != reference
    }
    return {place: lead for place, lead in found.items() if lead}


def _lines(
    request: Request,
    layout: Layout,
    choices: dict[Place, Choice],
    reference: Place | None,
    found: Leads,
) -> list[list[str]]:
    """The header, and then the rows."""
    header = [*request.rows, *(["Chosen settings", "Tried"] if choices else [])]
    lines = {
        row: [
            *map(str, row),
            *([choices[row].settings, str(choices[row].tried)] if choices else []),
        ]
        for row in layout.rows
    }
    has_several_kinds = len({lead.kind for lead in found.values() if lead.has_interval}) > 1
    for heading, (metric, direction) in product(layout.columns, request.directions().items()):
        name = ", ".join(filter(None, [heading, metric if len(request.metrics) > 1 else ""]))
        header.append(name or metric)
        if reference is not None:
            header.append(f"{name or metric}, lead over {leads.name_of(reference)}")
        for row, line in lines.items():
            part = layout.line(row, heading)
            largest = max((abs(x) for cell in part for x in cells.values(cell, metric)), default=0)
            digits = 6 if 0 < largest < 0.01 else 3
            line.append(cells.average(part, metric, digits, direction))
            if reference is not None:
                lead = found.get((row, heading, metric))
                line.append(lead.text(digits, with_kind=has_several_kinds) if lead else ABSENT)
    return [header, *lines.values()]


def _data_of_leads(found: Leads, layout: Layout, row: Place, column: Place) -> dict[str, object]:
    data: dict[str, object] = {}
    for (name, heading, metric), lead in found.items():
        if name == row and column in layout.columns[heading]:
            data |= lead.data(f"{metric}_average_lead" if heading == AVERAGE else f"{metric}_lead")
    return data


def _tuned(runs: Sequence[Record], unseen: Sequence[Record], choice: Choice | None) -> str:
    """In what ways a row was tuned on the labels that score it."""
    ways = [f"by mrd's defaults ({'; '.join(ours)})"] if (ours := tuning.by_us(runs)) else []
    if count := tuning.settings_tried(runs, unseen):
        ways.append(f"by you, if this is the best of the {count} settings that you ran on them")
    if choice and choice.saw_scored_labels:
        ways.append("by this selection, whose runs had the same data")
    return ", and ".join(ways)


def _tuning_notes(tuned: dict[Place, str], *, or_none: bool) -> list[str]:
    notes = [
        f"Tuned on the scored labels {way}: "
        + "; ".join(leads.name_of(row) for row in tuned if tuned[row] == way)
        + "."
        for way in dict.fromkeys(filter(None, tuned.values()))
    ]
    none = "No row was tuned on the scored labels, as far as the records show."
    return notes or ([none] if or_none else [])


def _notes(request: Request, layout: Layout, kept: list[Record]) -> list[str]:
    places = product(layout.rows, (heading for heading in layout.columns if heading != AVERAGE))
    shown = {(leads.name_of(row), column): layout.line(row, column)[0] for row, column in places}
    notes = [f"Mean, and deviation if several, over seeds {seeds.of_table(shown)}."]
    notes += [f"Materials: {materials}."] if (materials := origins.materials(kept)) else []
    notes += origins.precision_notes(shown)
    if revised := origins.revised_code(kept):
        notes.append(f"Some runs are older than a change to {', '.join(revised)}: run them again.")
    axes = {*request.rows, *request.columns}
    unseen = ({"dataset", "dataset.path", "budget"} & {*origins.differing_options(kept)}) - axes
    if unseen - ({"dataset.path"} if "dataset" in axes else set()):
        notes.append(f"The cells also differ in {', '.join(sorted(unseen))}.")
    return notes
