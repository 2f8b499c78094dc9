"""The settings that gave a run its name and its result in release f426cf5 still do."""

import json
import re
import shlex
from pathlib import Path

import pytest
from hydra import compose, initialize_config_module
from hydra.core.hydra_config import HydraConfig
from omegaconf import open_dict

from mrd.runner import execute, identity, plan
from mrd.store import records

pytestmark = pytest.mark.usefixtures("blank_pictures")

RELEASE = Path(__file__).with_name("f426cf5")
RESULTS = Path(__file__).parents[2] / "results"
NAMES, SHORT_RUNS = (
    json.loads((RELEASE / name).read_text()) for name in ("names.json", "short-runs.json")
)
# The manual lists the options that give 0.1.0's runs where a default has changed since.
EARLIER_DEFAULTS = {
    (task, budget): options
    for task, budget, options in re.findall(
        r"^\| `task=(\w+) budget=(\w+)` \| `(.*)` \|$",
        (RESULTS.parent / "docs/running.md").read_text(encoding="utf-8"),
        flags=re.MULTILINE,
    )
}


def test_every_published_records_settings_give_its_name():
    runs = [run for path in RESULTS.glob("*.jsonl") for run in records.read_bundle(path)]
    assert len(runs) > 400
    for run in runs:
        assert identity.run_folder(RESULTS, run.config).name == run.folder.name


@pytest.mark.slow
def test_commands_keep_their_run_names():
    def name(command):
        options = command.split()
        for (task, budget), earlier in EARLIER_DEFAULTS.items():
            if {f"task={task}", f"budget={budget}"} <= {*options}:
                options = shlex.split(earlier) + options
        settings = compose("config", options, return_hydra_config=True)
        HydraConfig.instance().set_config(settings)
        choices = dict(settings.hydra.runtime.choices)
        with open_dict(settings := settings.copy()):
            del settings["hydra"]
        return plan.make(settings, choices).folder.name

    with initialize_config_module("mrd.conf", version_base="1.3"):
        assert {command: name(command) for command in NAMES} == NAMES


@pytest.mark.parametrize("command", SHORT_RUNS)
def test_short_runs_keep_their_results(mrd_command, command):
    """Too short for rounding to disturb. A fix that changes them must raise a revision."""
    metrics = mrd_command(*command.split(), "budget=smoke")[0]["metrics"]
    then = SHORT_RUNS[command]
    assert {name: metrics[name] for name in then} == pytest.approx(then, rel=0.01, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(RESULTS.glob("*.jsonl")), ids=lambda path: path.stem)
def test_each_experiment_asks_for_its_published_runs_in_their_rows(mrd_command, monkeypatch, path):
    asked = {}

    def note(settings, planned, label):
        asked[planned.folder.name] = planned.row

    monkeypatch.setattr(execute, "execute", note)
    extras = {"table2": ["table2-normalisation", "table2-extended"]}
    extras |= {"table3": ["table3-dinov2", "table3-extended"], "figure2": ["figure2-extended"]}
    extras |= {name: [f"{name}-draws"] for name in ("table1", "contest")}
    for experiment in [path.stem, *extras.get(path.stem, [])]:
        mrd_command("-m", f"experiment={experiment}", "seed=0")
    runs = (run for run in records.read_bundle(path) if run.config["seed"] == 0)
    assert asked == {run.folder.name: run.row for run in runs}
