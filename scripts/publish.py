"""Bundles finished runs into results/, and rewrites the docs' tables and pictures from them."""

import argparse
import re
import shutil
from pathlib import Path

from mrd import plots
from mrd.report import claims
from mrd.report.papers import table1
from mrd.report.render import table
from mrd.report.sections import BUILDERS, Section, at_budget
from mrd.store import records

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def bundle(outputs, experiment):
    runs = at_budget(records.finished(outputs, experiment), None)
    if not runs:
        raise SystemExit(f"{outputs} has no finished run of {experiment}.")
    records.write_bundle(RESULTS / f"{experiment}.jsonl", runs)
    shutil.rmtree(RESULTS / experiment, ignore_errors=True)
    first_seed = min(run.config["seed"] for run in runs)  # the one that figures show
    drawn = {"toy": records.SAMPLES, "gan": records.GRID}
    for run in runs:
        if (name := drawn.get(run.config["names"]["task"])) and run.config["seed"] == first_seed:
            (folder := RESULTS / experiment / run.folder.name).mkdir(parents=True)
            shutil.copyfile(run.folder / name, folder / name)


def sections():
    found = {path.stem: records.read_bundle(path) for path in RESULTS.glob("*.jsonl")}
    built = [section for name, runs in found.items() for section in BUILDERS[name](runs)]
    built.append(Section("claims", claims.build(found)))
    built.append(Section("table1-brief", table1.summary(found["table1"])))
    return {section.name: section for section in built}


def refreshed(text, built):
    return BLOCK.sub(lambda m: f"{m[1]}{table.markdown(built[m[2]].table).rstrip()}\n{m[3]}", text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", help="those to bundle anew")
    parser.add_argument("--outputs", type=Path, default=Path("outputs"))
    arguments = parser.parse_args()
    for experiment in arguments.experiments:
        bundle(arguments.outputs, experiment)
    built = sections()
    for page in PAGES:
        page.write_text(refreshed(page.read_text(encoding="utf-8"), built), encoding="utf-8")
    for picture in (ROOT / "docs" / "images").glob("*.png"):
        if figure := built[picture.stem].figure:
            plots.save(figure, picture)
