"""The settings that gave a run its name and its result in release f426cf5 still do."""

import json
from pathlib import Path

import pytest
from hydra import compose, initialize_config_module
from hydra.core.hydra_config import HydraConfig
from omegaconf import open_dict

from mrd.runner import identity, plan
from mrd.store import records

RELEASE = Path(__file__).with_name("f426cf5")
RESULTS = Path(__file__).parents[2] / "results"
NAMES, SHORT_RUNS = (
    json.loads((RELEASE / name).read_text()) for name in ("names.json", "short-runs.json")
)


def test_every_published_records_settings_give_its_name():
    runs = [run for path in RESULTS.glob("*.jsonl") for run in records.read_bundle(path)]
    assert len(runs) > 400
    for run in runs:
        assert identity.run_folder(RESULTS, run.config).name == run.folder.name


@pytest.mark.slow
def test_commands_keep_their_run_names():
    def name(command):
        settings = compose("config", command.split(), return_hydra_config=True)
        HydraConfig.instance().set_config(settings)
        choices = dict(settings.hydra.runtime.choices)
        with open_dict(settings := settings.copy()):
            del settings["hydra"]
        return plan.make(settings, choices).folder.name

    with initialize_config_module("mrd.conf", version_base="1.3"):
        assert {command: name(command) for command in NAMES} == NAMES


@pytest.mark.parametrize("command", SHORT_RUNS)
def test_short_runs_keep_their_results(mrd_command, command):
    """A few steps, which rounding has no time to disturb."""
    metrics = mrd_command(*command.split(), "budget=smoke")[0]["metrics"]
    then = SHORT_RUNS[command]
    assert {name: metrics[name] for name in then} == pytest.approx(then, rel=0.01, abs=1e-3)
