"""The `mrd-report` command: builds tables and figures from the records of finished runs."""

import argparse
import io
import re
import sys
from pathlib import Path

from mrd._core.errors import UserError
from mrd.report import claims, custom
from mrd.report.render import document, table
from mrd.report.sections import BUILDERS, Section, at_budget, explain_gaps
from mrd.store import records
from mrd.store.records import Record


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "experiment",
        nargs="?",
        help=f"one of {', '.join(BUILDERS)}, or your sweep's experiment_name; default: all",
    )
    add("--outputs", type=Path, default=Path("outputs"), help="the runs' paths.outputs")
    add("--budget", help="default: the budget that the experiment last ran at")
    add("--published", type=Path, help="a folder of records, for experiments that you have not run")
    add = parser.add_argument_group("a table of your own sweep").add_argument
    add("--metric", help="such as ami")
    add("--rows", default="distance", help="options, such as distance,task.tau")
    add("--columns", default="", help="options, such as dataset")
    add("--where", action="append", default=[], metavar="KEY=VALUE", help="keep only those runs")
    return parser


def main() -> None:
    arguments = _parser().parse_args()
    arguments.outputs = arguments.outputs.expanduser()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ±
    try:
        if arguments.metric:
            _show(_own_table(arguments), arguments.outputs)
        elif arguments.experiment:
            _one_experiment(arguments)
        else:
            _whole_report(arguments)
    except (UserError, OSError) as error:
        sys.exit(f"mrd-report: {error}")


def _gather(experiment: str, arguments: argparse.Namespace) -> tuple[list[Record], list[Section]]:
    """The user's own runs if there are any, else the published ones. They are never mixed."""
    outputs, budget = arguments.outputs, arguments.budget
    if runs := at_budget(records.finished(outputs, experiment), budget):
        return runs, [
            section._replace(table=explain_gaps(section.table, outputs, experiment))
            for section in BUILDERS[experiment](runs)
        ]
    bundle = arguments.published and arguments.published / f"{experiment}.jsonl"
    if bundle and bundle.exists() and (runs := at_budget(records.read_bundle(bundle), budget)):
        note = "From the published records, since there are no runs of your own."
        return runs, [
            section._replace(table=section.table.with_note(note))
            for section in BUILDERS[experiment](runs)
        ]
    return [], []


def _one_experiment(arguments: argparse.Namespace) -> None:
    name = arguments.experiment
    if name not in BUILDERS:
        raise UserError(
            f"{name} is none of {', '.join(BUILDERS)}. For your own sweep, add --metric, --rows "
            "and --columns."
        )
    if not (sections := _gather(name, arguments)[1]):
        raise UserError(
            f"{arguments.outputs} has no finished run of {name}. "
            f"First run: mrd -m experiment={name} budget={arguments.budget or 'cpu'}"
        )
    for section in sections:
        _show(section, arguments.outputs)


def _whole_report(arguments: argparse.Namespace) -> None:
    gathered = {name: _gather(name, arguments) for name in BUILDERS}
    verdicts = claims.build({name: runs for name, (runs, _) in gathered.items()})
    if absent := [name for name, (runs, _) in gathered.items() if not runs]:
        verdicts = verdicts.with_note(f"No finished runs, so no table: {', '.join(absent)}.")
        verdicts = explain_gaps(verdicts, arguments.outputs, None)
    sections = [section for _, built in gathered.values() for section in built]
    paths = document.write([Section("claims", verdicts), *sections], arguments.outputs)
    print(table.markdown(verdicts))
    print("Wrote", ", ".join(map(str, paths)), "and the folders tables and figures beside them")


def _own_table(arguments: argparse.Namespace) -> Section:
    name = arguments.experiment or "runs"
    if not (runs := records.finished(arguments.outputs, arguments.experiment)):
        raise UserError(f"{arguments.outputs} has no such finished runs. See mrd-status.")
    rows, columns = (text.replace(",", " ").split() for text in (arguments.rows, arguments.columns))
    filters = arguments.where + [f"budget={arguments.budget}"] * bool(arguments.budget)
    built = custom.build(name, runs, rows, columns, arguments.metric, filters)
    stem = re.sub(r"[^\w-]", "_", f"{name}-{arguments.metric}")
    return Section(stem, explain_gaps(built, arguments.outputs, arguments.experiment))


def _show(section: Section, outputs: Path) -> None:
    paths = document.write_section(section, outputs)
    print(table.markdown(section.table))
    print("Wrote", ", ".join(map(str, paths[:3])))
    for picture in paths[3:]:
        print("Picture:", picture)
