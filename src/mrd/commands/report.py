"""The `mrd-report` command: builds tables and figures from the records of finished runs."""

import argparse
import re
from importlib import resources
from pathlib import Path
from typing import Any

from mrd._core import terminal
from mrd._core.errors import UserError
from mrd._core.options import expanded
from mrd.report import sections, tuning, verdicts, whole
from mrd.report.catalogue import EXPERIMENTS
from mrd.report.render import document, table
from mrd.report.render.document import Section
from mrd.report.sections import Series, explain_gaps
from mrd.report.sweeps import table as own_table
from mrd.store import records
from mrd.store.records import Record

DIRECTIONS = {"highest": 1, "lowest": -1}
SHIPPED = "results"  # the name of our own records, in any folder
OF_OWN_TABLES = ("metric", "rows", "columns", "where", "against", "choose_on", "best")


class _Once(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        # `make report` gives these two, and a user's ARGS may take their place.
        if self.dest not in ("outputs", "published") and getattr(namespace, self.dest) is not None:
            parser.error(f"{flag} is given twice, and takes one value")
        setattr(namespace, self.dest, value)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    # An option that takes one value would otherwise drop all but the last without a word.
    parser.register("action", None, _Once)
    add = parser.add_argument
    add(
        "experiment",
        nargs="?",
        help=f"one of {', '.join(EXPERIMENTS)}, or your sweep's experiment_name; default: all",
    )
    add("--outputs", type=Path, default=Path("outputs"), help="the runs' paths.outputs")
    add("--budget", help="default: the budget that the experiment last ran at")
    add(
        "--published",
        type=Path,
        metavar="FOLDER",
        help=f"records to show beside yours; {SHIPPED} stands for those that come with mrd",
    )
    add = parser.add_argument_group("a table of your own sweep").add_argument
    add("--metric", action="append", help="such as ami, or ami,ari; default: the task's main one")
    add("--rows", action="append", help="options, such as distance,task.tau; default: distance")
    add("--columns", action="append", help="options, such as dataset")
    add(
        "--where",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="keeps only those runs; for several values, repeat it or part them by commas",
    )
    add("--against", metavar="ROW", help="adds each row's lead over that one, with an interval")
    add(
        "--choose-on",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="takes each row at its best settings on those runs, and scores it on the others",
    )
    add("--best", choices=DIRECTIONS, help="which score that is, for a metric of your own")
    return parser


def main() -> None:
    terminal.prepare()
    arguments = _parser().parse_args()
    arguments.outputs = expanded(arguments.outputs)
    try:
        if any(getattr(arguments, name) for name in OF_OWN_TABLES):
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
    paths = sorted(expanded(folder).glob("*.jsonl"))
    # Many projects have a folder of that name for other things, with nothing that we would read.
    if folder == Path(SHIPPED) and not any(
        experiment in (None, path.stem) or path.stem in EXPERIMENTS for path in paths
    ):
        paths = sorted(Path(str(resources.files("mrd.results"))).glob("*.jsonl"))
    if not paths:
        raise UserError(f"--published names {folder}, which is no folder of records.")
    bundles = [records.read_bundle(path) for path in paths if experiment in (None, path.stem)]
    return [
        run
        for runs in bundles
        for run in runs
        if every_budget or run.config["budget"]["name"] == runs[0].config["budget"]["name"]
    ]


def _series(name: str, arguments: argparse.Namespace) -> Series:
    own = records.finished(arguments.outputs, name)
    return sections.arrange(_published(name, arguments.published), own, arguments.budget)


def _gather(
    name: str, arguments: argparse.Namespace, tried: list[Record]
) -> tuple[Series, list[Section]]:
    outputs, series, built = arguments.outputs, _series(name, arguments), []
    own = {run.folder for run in tried}
    for section in sections.build(name, series, tried):
        shown = section.table
        if any(run.folder not in own for runs in series.values() for run in runs):
            shown = shown.with_notes("From the published records, but for rows marked as yours.")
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
    series, built = _gather(name, arguments, tuning.every_run(arguments.outputs))
    if not built:
        raise UserError(
            f"{arguments.outputs} has no finished run of {name}. "
            f"First run: mrd -m experiment={name} budget={arguments.budget or 'cpu'}"
        )
    # Without its grounds, the new table would lie beside the comparisons of an earlier report.
    claimed = name.removesuffix(verdicts.READINGS)
    companion = name + verdicts.READINGS if name == claimed else claimed
    judged = verdicts.judge_all({name: series, companion: _series(companion, arguments)})
    _show([*built, *whole.grounds(claimed, judged)], arguments.outputs)


def _whole_report(arguments: argparse.Namespace) -> None:
    tried = tuning.every_run(arguments.outputs)
    gathered = {name: _gather(name, arguments, tried) for name in EXPERIMENTS}
    judged = verdicts.judge_all({name: series for name, (series, _) in gathered.items()})
    report = whole.assemble(judged, {name: built for name, (_, built) in gathered.items()})
    if not all(built for _, built in gathered.values()):
        explained = explain_gaps(report.claims.table, arguments.outputs, None)
        report = report._replace(claims=report.claims._replace(table=explained))
    paths = document.write_report(report, arguments.outputs)
    for verdict in judged:
        terminal.show(f"{verdict.best.judgement.verdict:26} {verdict.claim.text}")
    terminal.show(f"\n{report.summary[0]}")
    written = ", ".join(map(str, paths))
    terminal.show(f"Wrote {written} and the folders tables and figures beside them")


def _own_table(arguments: argparse.Namespace) -> Section:
    name, runs = (
        arguments.experiment or "runs",
        records.finished(arguments.outputs, arguments.experiment),
    )
    rows, columns, metrics = (
        [*dict.fromkeys(" ".join(texts or []).replace(",", " ").split())]
        for texts in (arguments.rows or ["distance"], arguments.columns, arguments.metric)
    )
    filters = arguments.where + ([f"budget={arguments.budget}"] if arguments.budget else [])
    # A further budget among the published runs must not spoil a table that did not ask for it.
    asked = "budget" in (*rows, *columns, *(text.partition("=")[0] for text in filters))
    bundled = _published(arguments.experiment, arguments.published, every_budget=asked)
    published = {run.folder.name: run for run in bundled}  # experiments share runs
    if not (every := [*runs, *published.values()]):
        raise UserError(f"{arguments.outputs} has no such finished runs. See mrd-status.")
    metrics = metrics or [*every[0].metrics][:1]
    comparison = arguments.against, arguments.choose_on, DIRECTIONS.get(arguments.best, 0)
    request = own_table.Request(rows, columns, metrics, filters, *comparison)
    tried = tuning.every_run(arguments.outputs)
    built = own_table.build(name, request, runs, [*published.values()], tried)
    stem = re.sub(r"[^\w-]", "_", f"{name}-{','.join(metrics)}")
    return Section(stem, explain_gaps(built, arguments.outputs, arguments.experiment))


def _show(built: list[Section], outputs: Path) -> None:
    """Ends on the main tables and their pictures. Details, such as settings, are only named."""
    written = [*zip(built, document.write_sections(built, outputs), strict=True)]
    has_main = not all(section.is_detail for section in built)
    for section, paths in sorted(written, key=lambda pair: not pair[0].is_detail):
        if section.is_detail and has_main:
            terminal.show(f"{section.table.full_title}: {paths[0]}")
            continue
        terminal.show(table.markdown(section.table))
        terminal.show("Wrote", ", ".join(map(str, paths[:3])))
        for png, pdf in zip(paths[3::2], paths[4::2], strict=True):
            terminal.show(f"Picture: {png}, {pdf}")
