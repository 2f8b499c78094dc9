"""What release f426cf5 stored still works.

f426cf5/outputs holds its smoke runs' records, and two runs of the narrowest GAN: one
finished, and one stopped after three of its six steps.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stored_runs import checksums

from mrd.commands import sample
from mrd.store import records

RELEASE = Path(__file__).with_name("f426cf5")
RESULTS = Path(__file__).parents[2] / "results"
LATER_EXPERIMENTS = "pacs", "sets", "topics", "contest", "power", "losses", "losses-search"
LATER_EXPERIMENTS += (
    "cost",
    "losses-large",
    "figure1-readings",
    "figure2-readings",
    "figure2-search",
    "table1-readings",
)
LATER_ROWS = "DINOv2|†|AdaptedClassifier"  # The first release had none of these.
BUNDLES = [path for path in sorted(RESULTS.glob("*.jsonl")) if path.stem not in LATER_EXPERIMENTS]
NARROW_GAN = "task=gan", "budget=smoke", "task.width=1", "task.steps=6"


@pytest.fixture(autouse=True)
def outputs(tmp_path):
    return shutil.copytree(RELEASE / "outputs", tmp_path / "outputs")


def contents(outputs):
    return {path: path.read_bytes() for path in outputs.glob("runs/*/*/result.json")}


def test_its_finished_runs_are_not_repeated(mrd_command, outputs, caplog):
    """Its run of adaptation had a rule for the weight that is gone, so no command asks for it."""
    before = contents(outputs)
    mrd_command("-m", "task=text,gan,regression", "budget=smoke")
    mrd_command("-m", "task=toy", "budget=smoke", "distance=mrd,mmd", "seed=0,1")
    assert caplog.text.count("finished earlier") == 7
    assert contents(outputs) == before


def test_its_records_make_a_table(report_command, outputs, capsys):
    report_command("mine", "--outputs", str(outputs), "--metric", "recall", "--columns", "seed")
    assert "| mrd | 0.841 | 0.856 |" in capsys.readouterr().out


def test_its_clusters_have_no_model_until_the_run_is_repeated(
    mrd_command, predict_command, outputs, tmp_path
):
    (folder,) = outputs.glob("runs/text/*")
    (tmp_path / "new.txt").write_text("zqaa zqab zqac")
    with pytest.raises(SystemExit, match=r"no model.*Move that folder elsewhere and repeat"):
        predict_command({"folder": folder}, "new.txt")
    folder.rename(tmp_path / "elsewhere")
    assert predict_command(mrd_command("task=text", "budget=smoke")[-1], "new.txt")[0]["cluster"]


def test_its_generator_draws_the_same_picture(outputs, monkeypatch):
    (model,) = outputs.glob("runs/gan/*/model.safetensors")
    picture = outputs / "sample.png"
    arguments = [str(model.parent), "--count", "1", "--out", str(picture)]
    monkeypatch.setattr(sys, "argv", ["mrd-sample", *arguments])
    sample.main()
    now, then = (np.array(Image.open(path), int) for path in (picture, RELEASE / "sample.png"))
    assert abs(now - then).max() <= 1 < then.std()


def test_its_interrupted_run_resumes_to_the_end(mrd_command, caplog):
    record = mrd_command(*NARROW_GAN, "distance=mmd")[-1]
    assert "Resuming gan after step 3 of 6" in caplog.text
    assert record["folder"].name == "mnist-mmd-seed0-0ebec8e00d5c"
    # The release's own unbroken run.
    assert record["metrics"]["fd_test_resnet"] == pytest.approx(2.1693, rel=0.005)


@pytest.mark.parametrize("path", BUNDLES, ids=lambda path: path.stem)
def test_its_bundles_which_state_no_rows_get_them(tmp_path, path):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    lines = [line for line in lines if not re.search(LATER_ROWS, line["row"])]
    rows = [line.pop("row") for line in lines]
    (tmp_path / path.name).write_text("\n".join(map(json.dumps, lines)))
    assert [run.row for run in records.read_bundle(tmp_path / path.name)] == rows


def test_its_enrolments_fill_a_papers_table(report_command, outputs, capsys):
    (outputs / "experiments/mine").rename(outputs / "experiments/figure2")
    report_command("figure2", "--outputs", str(outputs), "--published", str(RESULTS))
    assert "| spiral | MMD (yours, budget=smoke) | 0." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("task", "table"), [("gan", "table2"), ("adaptation", "table3"), ("regression", "rsd-table1")]
)
def test_its_runs_on_images_fill_their_tables(report_command, outputs, blank_pictures, task, table):
    record = next(run for run in records.finished(outputs, None) if run.folder.parent.name == task)
    records.enrol(outputs, table, record.folder)
    report_command(table, "--outputs", str(outputs))
    details = (outputs / f"tables/{table}-details.md").read_text(encoding="utf-8")
    shown = map(float, re.findall(r"\| (\d+\.\d+)", details))
    assert pytest.approx(next(iter(record.metrics.values())), abs=0.005) in [*shown]


@pytest.mark.parametrize("release", ["f426cf5", "b3f0779"])
@pytest.mark.parametrize("seeds", ["0,1,2", "2"])
def test_a_new_seed_joins_a_releases_sweep_in_one_table(
    mrd_command, report_command, outputs, capsys, blank_pictures, release, seeds
):
    shutil.rmtree(outputs)
    shutil.copytree(RELEASE.with_name(release) / "outputs", outputs)
    shutil.copytree(outputs / "experiments/mine", outputs / "experiments/figure2")
    before = checksums(outputs / "runs")
    for name in ("mine", "figure2"):
        sweep = "task=toy", "budget=smoke", "distance=mrd,mmd", f"seed={seeds}"
        mrd_command("-m", *sweep, f"experiment_name={name}")
    assert len([*outputs.glob("runs/toy/*")]) == 6
    report_command("mine", "--rows", "distance,task.frequency", "--metric", "recall")
    assert "over seeds 0, 1, 2." in capsys.readouterr().out
    report_command("figure2")
    shown = capsys.readouterr().out
    assert "over seeds 0, 1, 2." in shown and "Not shown" not in shown and "older" not in shown
    # Nothing that the release stored is moved or rewritten, so no kill can leave it half done.
    assert before.items() <= checksums(outputs / "runs").items()


def test_a_new_seed_joins_a_sweep_of_the_users_own_code_and_data(
    mrd_command, report_command, outputs, tmp_path, monkeypatch, capsys, caplog, blank_pictures
):
    """The release hashed ring.txt into its runs' names, and stored no checksum of it."""
    shutil.rmtree(outputs)
    shutil.copytree(RELEASE.with_name("b3f0779-own-code"), tmp_path, dirs_exist_ok=True)
    for path in tmp_path.glob("*.py"):
        os.utime(path, (0, 0))
        monkeypatch.delitem(sys.modules, path.stem, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    sweep = "task=toy budget=smoke task.steps=3 dataset=ring distance=mean_gap"
    command = "--config-dir", "conf", "-m", *sweep.split(), "experiment_name=figure2"
    mrd_command(*command, "seed=0,1,2")
    assert caplog.text.count("finished earlier") == 2
    report_command("figure2")
    shown = capsys.readouterr().out
    assert "over seeds 0, 1, 2." in shown and "older" not in shown
    (tmp_path / "ring.txt").write_text("5 5\n0 0\n")
    mrd_command(*command, "seed=3")
    report_command("figure2")
    assert "All runs have seed 3." in capsys.readouterr().out


def test_a_row_that_has_been_renamed_is_read_under_its_new_name(outputs):
    record = records.finished(outputs, None)[0]
    records.enrol(outputs, "table1", record.folder, "DDSC-MRD as printed")
    assert records.finished(outputs, "table1")[0].row == "DDSC-MRD, dense graph and sums"
