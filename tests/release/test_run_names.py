"""The commands of release f426cf5 find its runs and give its results, as do the published ones."""

import json
import re
import shlex
from pathlib import Path

import pytest

from mrd.runner import execute
from mrd.store import identity, records

pytestmark = pytest.mark.usefixtures("blank_pictures")

RELEASE = Path(__file__).with_name("f426cf5")
RESULTS = Path(__file__).parents[2] / "results"
NAMES, SHORT_RUNS = (
    json.loads((RELEASE / name).read_text()) for name in ("names.json", "short-runs.json")
)
# The changelog lists the options that give 0.1.0's runs where a default has changed since.
EARLIER_DEFAULTS = {
    (task, budget): options
    for task, budget, options in re.findall(
        r"^\| `task=(\w+) budget=(\w+)` \| `(.*)` \|$",
        (RESULTS.parent / "CHANGELOG.md").read_text(encoding="utf-8"),
        flags=re.MULTILINE,
    )
}


@pytest.fixture
def plans(monkeypatch):
    """Jobs are planned and enrolled, and not run."""
    planned = []
    monkeypatch.setattr(execute, "execute", lambda settings, plan, origin: planned.append(plan))
    return planned


@pytest.mark.slow
def test_commands_find_the_folders_that_they_had(mrd_command, plans, tmp_path):
    for command, name in NAMES.items():
        options = command.split()
        (tmp_path / "outputs/runs" / options[0].removeprefix("task=") / name).mkdir(
            parents=True, exist_ok=True
        )
        for (task, budget), earlier in EARLIER_DEFAULTS.items():
            if {f"task={task}", f"budget={budget}"} <= {*options}:
                options = shlex.split(earlier) + options
        # Under the mean reduction this default has changed, as the changelog says.
        if {"task=adaptation", "distance=simplified"} <= {
            *options
        } and "budget=paper" not in options:
            options.append("distance.penalty=0.1")
        if "dataset=reuters_dev" in options:  # So has this one.
            options.append("dataset.abstracts=false")
        mrd_command("-m", *options)
        assert plans[-1].folder.name == name, command


def test_a_run_that_spelt_out_its_kernels_variances_is_found(mrd_command, plans, tmp_path):
    (folder := tmp_path / "outputs/runs/toy/spiral-mmd-seed0-bb4b627e2088").mkdir(parents=True)
    mrd_command("-m", "task=toy", "budget=smoke", "distance=mmd", "distance/kernel=multi_gaussian")
    assert plans[0].folder == folder


@pytest.mark.parametrize("command", SHORT_RUNS)
def test_short_runs_keep_their_results(mrd_command, command):
    """Too short for rounding to disturb. A fix that changes them must raise a revision."""
    metrics = mrd_command(*command.split(), "budget=smoke")[0]["metrics"]
    then = SHORT_RUNS[command]
    assert {name: metrics[name] for name in then} == pytest.approx(then, rel=0.01, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(RESULTS.glob("*.jsonl")), ids=lambda path: path.stem)
def test_each_experiment_asks_for_its_published_runs_in_their_rows(
    mrd_command, plans, tmp_path, path
):
    extras = {"table2": ["table2-normalisation", "table2-extended", "table2-extended-critic"]}
    extras |= {"table3": ["table3-dinov2", "table3-extended"], "figure2": ["figure2-extended"]}
    extras["table3"].append("table3-self-training")
    extras["figure2"].append("figure2-debiased")
    extras["table1-readings"] = ["table1-readings-rivals"]
    extras |= {name: [f"{name}-draws"] for name in ("table1", "contest", "topics")}
    seed = min(run.config["seed"] for run in records.read_bundle(path))
    for experiment in [path.stem, *extras.get(path.stem, [])]:
        mrd_command("-m", f"experiment={experiment}", f"seed={seed}")
    entries = (json.loads(one.read_text()) for one in tmp_path.glob("outputs/experiments/*/*"))
    rows = {Path(entry["run"]).name: entry["row"] for entry in entries}
    asked = {identity.digest(plan.identity): rows[plan.folder.name] for plan in plans}
    runs = (run for run in records.read_bundle(path) if run.config["seed"] == seed)
    assert asked == {identity.digest(run.identity): run.row for run in runs}
