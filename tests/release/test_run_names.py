"""The commands of release f426cf5 find its runs and give its results, as do the published ones."""

import json
import shlex
from pathlib import Path

import pytest

from mrd.runner import staleness
from mrd.runner.request import Request
from mrd.store import identity, records

pytestmark = pytest.mark.usefixtures("blank_pictures")

RELEASE = Path(__file__).with_name("f426cf5")
RESULTS = Path(__file__).parents[2] / "results"
NAMES, SHORT_RUNS = (
    json.loads((RELEASE / name).read_text()) for name in ("names.json", "short-runs.json")
)
# The options that give 0.1.0's runs where a default has changed since, as the changelog has them.
EARLIER_DEFAULTS = {
    "task=gan budget=cpu": (
        "task.width=16 task.steps=3500 task.critic_steps=1 task.learning_rate=0.001 "
        "+tuned.any.generator_share=0.2 task.cooldown=0 task.grid_every=700 "
        "task.precision=auto "
    ),
    "task=regression budget=cpu": (
        "task.backbone.name=resnet18.a1_in1k task.precision=auto task.steps=200 "
        "task.evaluate_every=100 task.optimiser.learning_rate=0.3 task.optimiser.decay=0.02 "
        "task.optimiser.weight_decay=0.001 task.optimiser.warmup=0 task.optimiser.cooldown=0 "
        "task.feature_norm_weight=0.0002 tuned.none.dann=1 "
        "'tuned.RSD.weight=\"${oc.select:published.beta_for.${transfer},0.001}\"' "
        "tuned.Geodesic.weight=0.003 tuned.MRD.weight=0.03 "
        "tuned.none.statistics.distance=running "
    ),
    "task=regression budget=paper": ("task.backbone.name=resnet18.a1_in1k "),
    "task=toy budget=paper": (
        "task.input_gain=10 task.scaled=true +tuned.MRD.weights=[0.95,0.05] "
        "+tuned.SimplifiedMRD.weights=[0.8,0.2] "
    ),
    "task=text budget=paper": ("task.tau=null "),
}


@pytest.fixture
def plans(monkeypatch):
    """Jobs are planned and enrolled, and not run."""
    planned = []

    def as_finished(plan):
        planned.append(plan)
        return records.Record(plan.folder, "", {}, {}, {}, 0, {})

    monkeypatch.setattr(Request, "state", lambda _: ("done", ""))
    monkeypatch.setattr(staleness, "current_record", as_finished)
    return planned


@pytest.mark.slow
def test_commands_find_the_folders_that_they_had(mrd_command, plans, tmp_path):
    for command, name in NAMES.items():
        options = command.split()
        (tmp_path / "outputs/runs" / options[0].removeprefix("task=") / name).mkdir(
            parents=True, exist_ok=True
        )
        for command_start, earlier in EARLIER_DEFAULTS.items():
            if {*command_start.split()} <= {*options}:
                options = shlex.split(earlier) + options
        if "dataset=reuters_dev" in options:  # This default has changed too.
            options.append("dataset.abstracts=false")
        mrd_command(*options)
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
    extras["table2"].append("table2-extended-celeba")
    extras["table3"].append("table3-self-training")
    extras["figure2"].append("figure2-debiased")
    extras["table1-readings"] = ["table1-readings-rivals"]
    extras["sets"] = ["sets-bags"]
    extras |= {name: [f"{name}-draws"] for name in ("table1", "contest", "topics")}
    seed = min(run.config["seed"] for run in records.read_bundle(path))
    for experiment in [path.stem, *extras.get(path.stem, [])]:
        mrd_command("-m", f"experiment={experiment}", f"seed={seed}")
    entries = (json.loads(one.read_text()) for one in tmp_path.glob("outputs/experiments/*/*"))
    rows = {Path(entry["run"]).name: entry["row"] for entry in entries}
    asked = {identity.digest(plan.identity): rows[plan.folder.name] for plan in plans}
    runs = (run for run in records.read_bundle(path) if run.config["seed"] == seed)
    assert asked == {identity.digest(run.identity): run.row for run in runs}
