"""What release b3f0779 stored still works: its records, each kind of model, and a checkpoint.

Everything in b3f0779/ is generated data, or what that release made of it. `expected` has its
predictions, and `written` its page and report. Two runs stand beside those that need pretrained
weights: one with the sentence encoder in `encoder`, and one with a random backbone.
"""

import csv
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from interruptions import killed_at
from PIL import Image

import mrd
from mrd.commands import sample
from mrd.store import checkpoints, records
from mrd.text import model_file

RELEASE = Path(__file__).with_name("b3f0779")
INTERRUPTED = "task=gan", "budget=smoke", "distance=mmd", "task.steps=200"
needs_resnet = pytest.mark.skipif(
    not try_to_load_from_cache("timm/resnet18.tv_in1k", "model.safetensors"),
    reason="resnet18.tv_in1k has not been downloaded",
)


@pytest.fixture(autouse=True)
def outputs(tmp_path, monkeypatch):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "outputs"


def run_named(ending):
    (folder,) = Path("outputs").glob(f"runs/*/*{ending}")
    return {"folder": folder}


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_its_records_open_whole(outputs):
    finished = records.finished(outputs, None)
    assert len(finished) == len([*outputs.glob("runs/*/*/result.json")]) == 12
    for record in finished:
        stored = json.loads((record.folder / records.RESULT).read_bytes())
        assert (record.metrics, record.seconds) == (stored["metrics"], stored["seconds"])
        assert without_targets(record.config) == without_targets(stored["config"])
        revised = {"revisions": record.provenance["revisions"], "code": {}}
        assert record.provenance == stored["provenance"] | revised
        records.write(record)
        assert records.read(record.folder) == record


def without_targets(settings):
    if not isinstance(settings, dict):
        return settings
    return {key: without_targets(one) for key, one in settings.items() if key != "_target_"}


def test_a_new_seed_on_the_users_file_joins_its_run(mrd_command, report_command, capsys):
    mrd_command(
        "task=text",
        "dataset=points",
        "dataset.path=points.csv",
        "dataset.label=label",
        "distance=mrd",
        "seed=1",
    )
    report_command("--metric", "ami", "--where", "dataset=points")
    assert "over seeds 0, 1." in capsys.readouterr().out


def test_its_finished_runs_are_not_repeated(mrd_command, caplog):
    mrd_command("-m", "task=toy", "budget=smoke", "distance=mrd,mmd", "seed=0,1")
    mrd_command("task=gan", "budget=smoke", "distance=mrd")
    mrd_command("task=regression", "budget=smoke", "distance=rsd")
    assert caplog.text.count("finished earlier") == 6


@pytest.mark.parametrize(
    ("run", "options"),
    [
        ("35e178d9c03f", "points dataset.path=points.csv dataset.label=label distance=mrd"),
        (
            "11fe25b7d53c",
            "table dataset.path=tickets.csv dataset.label=topic vectors=tfidf",
        ),
    ],
)
def test_its_runs_on_tables_are_read_again_and_kept(mrd_command, tmp_path, caplog, run, options):
    """It misread some tables, and a record does not show whether its table was one of them."""
    (folder,) = tmp_path.glob(f"outputs/runs/text/*{run}")
    before = records.read(folder)
    mrd_command("task=text", *f"dataset={options}".split())
    (kept,) = tmp_path.glob("outputs/outdated/*")
    assert "out of date" in caplog.text and records.read(kept).metrics == before.metrics
    assert records.read(folder).metrics["ami"] == pytest.approx(before.metrics["ami"])


def test_its_experiment_makes_a_table(report_command, capsys):
    report_command("mine", "--metric", "recall", "--columns", "seed")
    assert "| mrd | 0.841 | 0.856 |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("run", "arguments", "expected"),
    [
        ("35e178d9c03f", ["new-points.csv"], "points.csv"),
        ("11fe25b7d53c", ["tickets.csv"], "tfidf.csv"),
        ("523d990e8c35", ["new-german.csv", "--vectors", "encoder"], "blend.csv"),
    ],
    ids=["points", "tfidf", "blend"],
)
def test_its_clusters_take_the_same_items(predict_command, run, arguments, expected):
    assert predict_command(run_named(run), *arguments) == rows_of(RELEASE / "expected" / expected)


def test_its_text_clusterer_loads_in_python():
    model = mrd.TextClusterer.load(run_named("523d990e8c35")["folder"], encoder="encoder")
    expected = rows_of(RELEASE / "expected/blend.csv")
    clusters = model.predict([row["text"] for row in expected])
    assert clusters.tolist() == [int(row["cluster"]) for row in expected]


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("6073c045dbb0", "images-random-backbone.csv"),
        pytest.param("742874a3478f", "images.csv", marks=needs_resnet),
    ],
)
def test_its_classifiers_give_the_same_labels(predict_command, run, expected):
    now, then = predict_command(run_named(run), "target"), rows_of(RELEASE / "expected" / expected)
    confidences = [[float(row.pop("confidence")) for row in rows] for rows in (now, then)]
    assert now == then
    assert confidences[0] == pytest.approx(confidences[1], abs=0.002)


def test_its_generator_draws_the_same_picture(monkeypatch):
    folder = run_named("5cd9d05e82a9")["folder"]
    monkeypatch.setattr(sys, "argv", ["mrd-sample", str(folder), "--count", "16"])
    sample.main()
    paths = "samples.png", RELEASE / "expected/grid.png"
    now, then = (np.array(Image.open(path), int) for path in paths)
    assert abs(now - then).max() <= 1 < then.std()


def test_its_interrupted_run_goes_on_from_its_weights(mrd_command, caplog, blank_pictures):
    folder = run_named("303d993a6911")["folder"]
    before = checkpoints.load(path := folder / "checkpoints/gan.safetensors")
    with killed_at(2):
        mrd_command(*INTERRUPTED, "checkpoint_seconds=0")
    after = checkpoints.load(path)
    assert f"Resuming gan after step {before['step']} of 200" in caplog.text
    assert after["step"] == before["step"] + 1
    old, new = (state["parts"]["generator"] for state in (before, after))
    # One step of Adam moves a weight by about the learning rate, and a new start by far more.
    moves = [(new[name] - old[name]).abs().max() for name in old if name.endswith("weight")]
    assert 0 < torch.stack(moves).max() < 0.02
    assert mrd_command(*INTERRUPTED)[-1]["folder"].name == folder.name


def test_its_clusterer_keeps_the_weight_that_its_centres_were_fitted_with(tmp_path):
    models = tmp_path.glob("outputs/runs/text/*/model.safetensors")
    path = next(path for path in models if checkpoints.load(path)["kind"] == "TextClusterer")
    blend = model_file.load(path)[0]
    means = [blend.rows()[blend.labels == cluster].mean(0) for cluster in range(len(blend.centres))]
    assert np.array(means) == pytest.approx(blend.centres, abs=1e-5)
