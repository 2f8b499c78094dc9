"""The `mrd-report` command: builds tables and figures from the records of finished runs."""

import argparse
import re
from pathlib import Path

from mrd._core import terminal
from mrd._core.errors import UserError
from mrd._core.paths import expanded
from mrd.report import custom, sections
from mrd.report.experiments.catalogue import EXPERIMENTS
from mrd.report.render import saving, table
from mrd.report.render.document import Section
from mrd.report.sections import Series, explain_gaps
from mrd.store import records
from mrd.store.records import Record


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "experiment",
        nargs="?",
        help=f"one of {', '.join(EXPERIMENTS)}, or your sweep's experiment_name; default: all",
    )
    add("--outputs", type=Path, default=Path("outputs"), help="the runs' paths.outputs")
    add("--budget", help="default: the budget that the experiment last ran at")
    add("--published", type=Path, help="a folder of records, beside which yours are shown")
    add = parser.add_argument_group("a table of your own sweep").add_argument
    add("--metric", help="such as ami, or ami,ari; default: the task's main one")
    add("--rows", help="options, such as distance,task.tau; default: distance")
    add("--columns", default="", help="options, such as dataset")
    add("--where", action="append", default=[], metavar="KEY=VALUE", help="keep only those runs")
    return parser


def main() -> None:
    terminal.prepare()
    arguments = _parser().parse_args()
    arguments.outputs = expanded(arguments.outputs)
    try:
        if arguments.metric or arguments.rows or arguments.columns or arguments.where:
            _show([_own_table(arguments)], arguments.outputs)
        elif arguments.experiment:
            _one_experiment(arguments)
        else:
            _whole_report(arguments)
    except (UserError, OSError) as error:
        terminal.fail(f"mrd-report: {error}")


def _published(
    experiment: str | None, folder: Path | None, *, every_budget: bool = True
) -> list[Record]:
    if folder is None:
        return []
    if not expanded(folder).is_dir():
        raise UserError(f"--published names {folder}, which is no folder.")
    paths = sorted(expanded(folder).glob("*.jsonl"))
    bundles = [records.read_bundle(path) for path in paths if experiment in (None, path.stem)]
    return [
        run
        for runs in bundles
        for run in runs
        if every_budget or run.config["budget"]["name"] == runs[0].config["budget"]["name"]
    ]


def _gather(name: str, arguments: argparse.Namespace) -> tuple[Series, list[Section]]:
    outputs, published = arguments.outputs, _published(name, arguments.published)
    series = sections.arrange(published, records.finished(outputs, name), arguments.budget)
    built = []
    for section in sections.build(name, series):
        shown = section.table
        if series.get("", [None])[0] in published:
            shown = shown.with_note("From the published records, but for rows marked as yours.")
        if records.folders(outputs, name):
            shown = explain_gaps(shown, outputs, name)
        built.append(section._replace(table=shown))
    return series, built


def _one_experiment(arguments: argparse.Namespace) -> None:
    name = arguments.experiment
    if name not in EXPERIMENTS:
        raise UserError(
            f"{name} is none of {', '.join(EXPERIMENTS)}. For your own sweep, add --metric, --rows "
            "and --columns."
        )
    if not (built := _gather(name, arguments)[1]):
        raise UserError(
            f"{arguments.outputs} has no finished run of {name}. "
            f"First run: mrd -m experiment={name} budget={arguments.budget or 'cpu'}"
        )
    _show(built, arguments.outputs)


def _whole_report(arguments: argparse.Namespace) -> None:
    gathered = {name: _gather(name, arguments) for name in EXPERIMENTS}
    verdicts = sections.verdicts({name: series for name, (series, _) in gathered.items()})
    if absent := [name for name, (_, built) in gathered.items() if not built]:
        verdicts = verdicts.with_note(f"No finished runs, so no table: {', '.join(absent)}.")
        verdicts = explain_gaps(verdicts, arguments.outputs, None)
    tables = [section for _, built in gathered.values() for section in built]
    paths = saving.write_report([Section("claims", verdicts), *tables], arguments.outputs)
    terminal.show(table.markdown(verdicts))
    written = ", ".join(map(str, paths))
    terminal.show(f"Wrote {written} and the folders tables and figures beside them")


def _own_table(arguments: argparse.Namespace) -> Section:
    name, runs = (
        arguments.experiment or "runs",
        records.finished(arguments.outputs, arguments.experiment),
    )
    rows, columns, metrics = (
        text.replace(",", " ").split()
        for text in (
            "distance" if arguments.rows is None else arguments.rows,
            arguments.columns,
            arguments.metric or "",
        )
    )
    filters = arguments.where + ([f"budget={arguments.budget}"] if arguments.budget else [])
    # A further budget among the published runs must not spoil a table that did not ask for it.
    asked = "budget" in (*rows, *columns, *(one.partition("=")[0] for one in filters))
    found = _published(arguments.experiment, arguments.published, every_budget=asked)
    published = {run.folder.name: run for run in found}  # experiments share runs
    if not (every := [*runs, *published.values()]):
        raise UserError(f"{arguments.outputs} has no such finished runs. See mrd-status.")
    metric = ",".join(metrics or [*every[0].metrics][:1])
    built = custom.build(name, runs, rows, columns, metric, filters, [*published.values()])
    stem = re.sub(r"[^\w-]", "_", f"{name}-{metric}")
    return Section(stem, explain_gaps(built, arguments.outputs, arguments.experiment))


def _show(built: list[Section], outputs: Path) -> None:
    for section, paths in zip(built, saving.write_sections(built, outputs), strict=True):
        terminal.show(table.markdown(section.table))
        terminal.show("Wrote", ", ".join(map(str, paths[:3])))
        for picture in paths[3:]:
            terminal.show("Picture:", picture)
