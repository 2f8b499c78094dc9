"""Adds finished runs to results/, and writes results/README.md and its pictures from them."""

import argparse
import re
from pathlib import Path

from mrd import plots
from mrd._core.errors import UserError
from mrd.report import sections, verdicts, whole
from mrd.report.catalogue import EXPERIMENTS
from mrd.report.render import document
from mrd.store import files, records

RESULTS = Path(__file__).parents[1] / "results"
ORIGIN = """`make publish` writes this page from the records in this folder. The manual says
[how the runs were set up](../docs/papers.md), [how a claim is judged](../docs/verdicts.md) and
[what our own benchmarks measure](../docs/benchmarks.md).
"""
# The saved output of `make bench`, under the title of its chapter.
BENCHMARKS = {"Speed": "speed.txt", "Further checks": "quality.txt"}


def bundle(outputs, experiment, replace=False):
    runs = sections.at_budget(records.finished(outputs, experiment), None)
    if not runs:
        raise SystemExit(f"{outputs} has no finished run of {experiment}.")
    try:
        records.add_to_bundle(RESULTS / f"{experiment}.jsonl", runs, replace=replace)
    except UserError as error:
        raise SystemExit(f"{experiment}: {error}") from error


def published_report():
    runs = {
        name: sections.arrange(records.read_bundle(RESULTS / f"{name}.jsonl"), [])
        for name in EXPERIMENTS
    }
    tables = {name: sections.build(name, series) for name, series in runs.items()}
    return whole.assemble(verdicts.judge_all(runs), tables)


def benchmark_chapter(title, file):
    output = (RESULTS / "bench" / file).read_text(encoding="utf-8")
    without_targets = re.sub(r" \(target .*\)", "", output).strip()
    machine, *parts = re.split(r"\n\n(?=\w+: )", without_targets)
    paragraphs = [f"## {title}\n", f"From one run of `make bench`, on {machine}.\n"]
    for part in parts:
        name, description = part.split(": ", 1)
        description, _, figures = description.partition("\n  ")
        paragraphs += [f"**`{name}`.** {description.strip()}\n", f"```text\n  {figures}\n```\n"]
    return "\n".join(paragraphs)


def page(report):
    title, rest = document.markdown(report).split("\n\n", 1)
    benchmarks = (benchmark_chapter(*entry) for entry in BENCHMARKS.items())
    return "\n".join([f"{title}\n", ORIGIN, rest, *benchmarks])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", help="those whose runs to add")
    parser.add_argument("--replace", action="store_true", help="drop the others at that budget")
    parser.add_argument("--outputs", type=Path, default=Path("outputs"))
    arguments = parser.parse_args()
    for experiment in arguments.experiments:
        bundle(arguments.outputs, experiment, arguments.replace)
    report = published_report()
    files.write_text(RESULTS / "README.md", page(report))
    for section in report.sections:
        for name, figure in section.figures.items():
            plots.save(figure, RESULTS / "figures" / f"{name}.png")
