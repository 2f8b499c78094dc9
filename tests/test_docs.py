import doctest
import os
import re
import runpy
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch
from archives import write_data_folder, write_reuters
from helpers import pair

import mrd
from mrd.datasets import planted
from mrd.pairs.compiled import layout
from mrd.store import records

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return "\n".join(
        re.findall(r"```pycon\n(.*?)```", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    )


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples(page):
    test = doctest.DocTestParser().get_doctest(examples(page), {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert failed == 0 < attempted


def test_the_table_of_what_each_distance_supports():
    page = (ROOT / "docs/distances.md").read_text(encoding="utf-8")
    section = page.partition("## What each supports")[2].partition("\n## ")[0]
    rows = dict(re.findall(r"^\| `(.*)` \| (.*) \|$", section, re.MULTILINE))
    names = {name: getattr(mrd, name) for name in mrd.__all__}
    classes = {
        one for one in names.values() if isinstance(one, type) and issubclass(one, mrd.Distance)
    }
    assert {type(eval(call, names)) for call in rows} == classes - {mrd.Distance}
    x, y = pair(3, 2, 4)

    def works(function, *arguments, **options):
        try:
            function(*arguments, **options)
        except (RuntimeError, TypeError):
            return "no"
        return "yes"

    for call, stated in rows.items():
        distance = eval(call, names)
        solution = distance.solve(x, y) if hasattr(distance, "solve") else None
        assert stated.split(" | ") == [
            works(torch.func.hessian(distance), x, y),
            works(distance, x.to("meta"), y.to("meta")),
            works(type(distance), precision="float32"),
            {mrd.Solution: "coefficients", mrd.TransportSolution: "plan"}.get(type(solution), "no"),
            "yes" if layout.recipe_for(distance) else "no",
        ], call


def anchors(page):
    """As GitHub makes them from the headings."""
    text = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", text)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


def links(page):
    text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    found = (one.partition("#") for one in re.findall(r"\]\((?!https://)([^)]+)\)", text))
    return [((page.parent / name).resolve() if name else page, part) for name, _, part in found]


def test_links():
    for page in [*PAGES, *(ROOT / name / "README.md" for name in ("data", "outputs", "results"))]:
        for target, anchor in links(page):
            assert target.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to #{anchor}"
    assert {*PAGES[1:]} <= {target for target, _ in links(PAGES[0])}


def test_the_make_targets_that_the_pages_name_exist():
    targets = re.findall(r"(?m)^([a-z0-9-]+):", (ROOT / "Makefile").read_text(encoding="utf-8"))
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert {"table3"} < {*re.findall(r"`make ([a-z0-9-]+)", text)} <= {*targets}


def test_the_results_are_those_of_the_published_records():
    publish = runpy.run_path(str(ROOT / "scripts/publish.py"))
    page = (ROOT / "results/README.md").read_text(encoding="utf-8")
    assert publish["page"](publish["published_report"]()) == page, "run make publish"


EXTENDING = (ROOT / "docs/extending.md").read_text(encoding="utf-8")


def test_the_listings_are_the_examples_files():
    stored = {
        path.read_text()
        for suffix in ("py", "yaml")
        for path in ROOT.glob(f"docs/examples/**/*.{suffix}")
    }
    listings = re.findall(r"```(?:python|yaml)\n(.*?)```", EXTENDING, flags=re.DOTALL)
    assert len(listings) == 5 and {*listings} <= stored


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("own_distance", r"\| DDSC-mean_gap \(yours, .*\) \|  \| 1\.0000 \|"),
        ("own_task", r"\| wasserstein \| (1\.0|0\.9)00 \|"),
        ("own_budget", r"recall 0\.[5-9]"),
    ],
)
def test_the_commands_for_extending(tmp_path, example, printed):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    (script,) = re.findall(rf"```sh\n(cd docs/examples/{example}\n.*?)```", EXTENDING, re.DOTALL)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "WANDB_MODE": "disabled"}
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment)
    assert re.search(printed, output.decode())


@pytest.mark.slow
def test_the_walkthrough(tmp_path):
    """Small corpora in the real ones' layouts stand in for them."""
    page = (ROOT / "docs/walkthrough.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```(?:python|yaml)\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    write_data_folder(tmp_path / "data")
    texts, topics = planted.corpus().texts, ["earn", "acq", "gnp", "cocoa", "jobs"]
    stories = [([topics[k // 15]], f"STORY {k}", text) for k, text in enumerate(texts)]
    write_reuters(tmp_path / "data/text/reuters21578.tar.gz", stories)
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    script += "".join(re.findall(r"(?m)^\$ (runs=.*\n|.*dry_run=true\n)", page))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "WANDB_MODE": "disabled"}
    shell = partial(subprocess.check_output, shell=True, cwd=tmp_path, env=environment, text=True)
    runs, _, reports = script.partition("mrd-report")
    output = shell(f"set -e\n{runs}")
    # A report refuses to compare runs on other files, so the stand-ins take the real checksums.
    bundle = records.read_bundle(ROOT / "results/table1.jsonl")
    real = next(run for run in bundle if run.config["names"]["dataset"] == "bbcsport")
    for record in records.finished(tmp_path / "outputs", "table1"):
        records.write(
            record._replace(provenance=record.provenance | {"data": real.provenance["data"]})
        )
    output += shell(f"set -e\nexport PYTHONPATH=.\nmrd-report{reports}")
    assert all(line in output for line in ("10 done, 0 failed.", "Best value", "18 runs: 18 to do"))
    tables = tmp_path / "outputs/tables"
    assert "DDSC-Chamfer" in (tables / "table1.tex").read_text()
    with_leads = (tables / "table1-ami_ari.tex").read_text()
    assert re.search(r"DDSC-Chamfer & yours.*\n.*lead.*\d\.\d{3} to ", with_leads)
