"""Runs from before the MRDs compared sets as distributions.

b3f0779-uneven/ has that release's run on generated sets of unequal size, each of whose points
weighed 1, and its predictions for further such sets.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest
from interruptions import killed_at
from stored_runs import as_format_1

import mrd
from mrd.store import checkpoints, migrations, progress, records

RELEASE = Path(__file__).with_name("b3f0779-uneven")
UNEVEN = "task=text dataset=points dataset.path=uneven.csv task.weights=none task.n_clusters=2"


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    (run,) = tmp_path.glob("outputs/runs/text/*")
    return run


def test_the_stored_model_predicts_as_it_did(folder, predict_command):
    with (RELEASE / "expected.csv").open(newline="") as file:
        expected = [*csv.DictReader(file)]
    assert predict_command({"folder": folder}, str(RELEASE / "new-uneven.csv")) == expected


def test_its_command_runs_again_and_keeps_the_old_run(folder, mrd_command, caplog, tmp_path):
    (run,) = mrd_command(*UNEVEN.split(), "task.tau=4", "distance=mrd")
    assert "MRD has changed" in caplog.text
    assert run["config"]["distance"]["reduction"] == "mean"
    (kept,) = tmp_path.glob("outputs/outdated/*")
    assert records.read(kept).config["distance"]["reduction"] == "per_point"


def test_a_config_that_left_the_defaults_out_had_the_papers(folder):
    stored = json.loads((path := folder / records.RESULT).read_text())
    stored["config"]["distance"] = {"_target_": "mrd.MRD"}
    path.write_text(json.dumps(stored))
    record = records.read(folder)
    distance = checkpoints.unpack_distance(record.config["distance"])
    assert distance == mrd.MRD(mrd.Linear(), reduction="sum")
    assert record.provenance["revisions"]["MRD"] == 0


@pytest.mark.parametrize(
    ("options", "stands"),
    [
        ("distance=mrd distance.reduction=mean", True),
        ("distance=simplified", True),
        ("distance=simplified distance.reduction=mean", False),
    ],
)
def test_a_run_on_batches_of_one_size_stands_unless_its_penalty_moved(
    mrd_command, caplog, blank_pictures, options, stands
):
    command = "task=toy", "budget=smoke", "task.steps=2", *options.split()
    as_format_1(mrd_command(*command)[-1], "0.1.0")
    mrd_command(*command)
    assert ("finished earlier" in caplog.text) == stands


@pytest.mark.parametrize(("reduction", "resumes"), [("sum", True), ("mean", False)])
def test_an_unfinished_run_resumes_only_if_its_loss_is_the_same(
    mrd_command, caplog, blank_pictures, tmp_path, reduction, resumes
):
    command = "task=toy", "budget=smoke", "task.steps=4", "distance=simplified"
    command += f"distance.reduction={reduction}", "checkpoint_seconds=0"
    with killed_at(3):
        mrd_command(*command)
    (path,) = tmp_path.glob(f"outputs/runs/toy/*/{progress.NOTE}")
    note = json.loads(path.read_text())
    path.write_text(json.dumps(note | {"format": 1, "basis": {"data": {}, "revisions": {}}}))
    mrd_command(*command)
    assert ("Resuming toy" in caplog.text) == resumes


@pytest.mark.parametrize(("batch_size", "stands"), [(2, True), (3, False)])
def test_adaptation_with_a_domain_smaller_than_a_batch_is_out_of_date(
    folder, tmp_path, batch_size, stands
):
    domains = {"source": tmp_path / "source", "target": tmp_path / "target"}
    for count, domain in enumerate(domains.values(), 2):
        domain.mkdir()
        for index in range(count):
            (domain / f"{index}.png").touch()
    config = {
        "task": {"bottleneck": 8, "batch_size": batch_size},
        "dataset": {"_target_": "mrd.readers.domains.folders", **domains},
        "distance": {"_target_": "mrd.MRD", "kernel": None, "reduction": "mean"},
    }
    assert (migrations.objection(folder / records.RESULT, config, []) is None) == stands
