import dataclasses
import json
import runpy
import shutil
from pathlib import Path

import pytest

import mrd
from mrd.store import identity
from mrd.tasks import toy

pytestmark = pytest.mark.usefixtures("blank_pictures")

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/parts.py"))
TOY = "task=toy", "budget=smoke", "distance=mmd", "task.steps=2", "experiment_name=mine"


def test_the_listed_defaults_and_revisions_are_those_of_the_code():
    listed, now = json.loads(identity.PARTS_FILE.read_bytes()), SCRIPT["listing"]()
    assert not SCRIPT["changed_defaults"](listed, now), "Raise the revision of the part."
    assert listed == now, "Run make parts."


def test_a_changed_default_needs_a_raised_revision():
    before = {"MMD": {"defaults": {"squared": False}, "revision": 0}}
    now = {"MMD": {"defaults": {"squared": True, "added": 1}, "revision": 0}}
    assert SCRIPT["changed_defaults"](before, now) == ["MMD.squared"]
    now["MMD"]["revision"] = 1
    assert not SCRIPT["changed_defaults"](before, now)


def test_an_object_and_its_config_are_the_same():
    kernel = {"_target_": "mrd.kernels.Gaussian", "bandwidth": 2, "scale": 1.0}
    config = {"_target_": "mrd.MRD", "kernel": kernel, "weights": [0.5, 0.5], "solver": "search"}
    expected = {"_target_": "MRD", "kernel": {"_target_": "Gaussian", "bandwidth": 2}}
    expected["solver"] = "search"
    assert identity.canonical(config) == expected
    assert identity.canonical(mrd.MRD(mrd.Gaussian(2.0), "search")) == expected


def test_a_number_is_not_taken_for_a_default_truth_value():
    assert identity.canonical({"_target_": "mrd.MMD", "squared": 0}) != {"_target_": "MMD"}


def test_a_part_under_another_modules_path_is_the_same_run(mrd_command):
    mrd_command(*TOY)
    assert len(mrd_command(*TOY, "task._target_=mrd.tasks.toy.Transformation")) == 1


def test_a_new_option_renames_nothing_and_splits_no_cell(
    mrd_command, report_command, monkeypatch, capsys
):
    mrd_command("-m", *TOY, "seed=0,1")
    fields, base = [("added", int, 3)], toy.Transformation
    later = dataclasses.make_dataclass("Transformation", fields, bases=(base,), frozen=True)
    monkeypatch.setattr(toy, "Transformation", later)
    monkeypatch.setitem(identity._listing()["Transformation"]["defaults"], "added", 3)
    assert len(mrd_command("-m", *TOY, "+task.added=3", "seed=1,2")) == 3
    report_command("mine", "--metric", "recall")
    assert "over seeds 0, 1, 2." in capsys.readouterr().out
    assert len(mrd_command(*TOY, "+task.added=4")) == 4
    report_command("mine", "--metric", "recall", "--where", "task.added=3")
    assert "over seeds 0, 1, 2." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("task", "read"),
    [("text", "planted"), ("gan", "discs"), ("adaptation", "patches"), ("regression", "squares")],
)
def test_a_smoke_run_is_named_for_the_data_that_it_read(mrd_command, task, read):
    steps = [] if task == "text" else ["task.steps=1"]
    (record,) = mrd_command(f"task={task}", "budget=smoke", "distance=mmd", *steps)
    assert record["folder"].name.startswith(f"{read}-mmd-seed0-")


def test_one_run_in_two_folders_counts_once(mrd_command, report_command, capsys):
    """As when an earlier release has run it again, under its own name for it."""
    (record,) = mrd_command(*TOY)
    shutil.copytree(record["folder"], record["folder"].with_name("spiral-mmd-seed0-earlier"))
    report_command("--metric", "recall")
    assert "All runs have seed 0." in capsys.readouterr().out
