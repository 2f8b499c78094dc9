"""Adds finished runs to results/, and rewrites the docs' tables and pictures from them."""

import argparse
import re
from pathlib import Path

from mrd import plots
from mrd._core.errors import UserError
from mrd.report import notes, verdicts, whole
from mrd.report import sections as report
from mrd.report.catalogue import EXPERIMENTS
from mrd.report.render import table
from mrd.report.render.document import Section
from mrd.store import files, records

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def bundle(outputs, experiment, replace=False):
    runs = report.at_budget(records.finished(outputs, experiment), None)
    if not runs:
        raise SystemExit(f"{outputs} has no finished run of {experiment}.")
    try:
        records.add_to_bundle(RESULTS / f"{experiment}.jsonl", runs, replace=replace)
    except UserError as error:
        raise SystemExit(f"{experiment}: {error}") from error


def sections():
    paths = (RESULTS / f"{name}.jsonl" for name in EXPERIMENTS)
    found = {path.stem: report.arrange(records.read_bundle(path), []) for path in paths}
    judged = verdicts.judge_all(found)
    tables = {name: report.build(name, series) for name, series in found.items()}
    built = whole.assemble(judged, tables).sections
    regressions = [run for name in found if name.startswith("rsd-") for run in found[name][""]]
    together = notes.settings_table(report.grid_of("rsd-table1", regressions))
    built += [Section("claims-changes", verdicts.changes(judged))]
    built += [Section("rsd-settings", together)]
    return {section.name: section for section in built}


def refreshed(text, built):
    return BLOCK.sub(lambda m: f"{m[1]}{table.markdown(built[m[2]].table).rstrip()}\n{m[3]}", text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", help="those whose runs to add")
    parser.add_argument("--replace", action="store_true", help="drop the others at that budget")
    parser.add_argument("--outputs", type=Path, default=Path("outputs"))
    arguments = parser.parse_args()
    for experiment in arguments.experiments:
        bundle(arguments.outputs, experiment, arguments.replace)
    built = sections()
    for page in PAGES:
        files.write_text(page, refreshed(page.read_text(encoding="utf-8"), built))
    figures = {name: one for section in built.values() for name, one in section.figures.items()}
    for picture in (ROOT / "docs" / "images").glob("*.png"):
        if picture.stem in figures:
            plots.save(figures[picture.stem], picture)
