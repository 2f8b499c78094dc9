import csv
import os
import re
import shutil
from functools import wraps
from pathlib import Path

import numpy as np
import pytest
from archives import write_data_folder
from interruptions import killed_at
from stored_runs import as_format_1

from mrd.datasets import dsprites, needs, planted
from mrd.datasets.sources import SOURCES
from mrd.pairs import distance_cache
from mrd.readers import document_files
from mrd.store import files, identity, records
from mrd.tasks.clustering import TextClustering, cluster_files, encoders

pytestmark = pytest.mark.usefixtures("blank_pictures")

RESULTS = Path(__file__).parents[2] / "results"
TABLE = "task=text", "dataset=table", "dataset.path=my.csv", "dataset.label=topic", "vectors=spacy"
SPRITES = "task=regression", "budget=smoke", "task.generated=false", "task.steps=3"


def write_table(count):
    corpus = planted.corpus()
    with Path("my.csv").open("w", newline="") as file:
        rows = [*zip(corpus.texts, corpus.labels, strict=True)][:count]
        csv.writer(file).writerows([("text", "topic"), *rows])


def write_sprites(path, count):
    path.parent.mkdir(parents=True, exist_ok=True)
    latents = np.random.default_rng(0).integers(dsprites.GRID, size=(count, 5))
    np.savez_compressed(path, imgs=np.ones((count, 64, 64), np.uint8), latents_classes=latents)


def test_another_archive_under_the_same_name(mrd_command, tmp_path, caplog):
    write_data_folder(tmp_path / "data")
    (first,) = mrd_command("task=text")
    stored = (first["folder"] / "result.json").read_bytes()
    write_data_folder(tmp_path / "data", {"topic 0/100.txt": "Title\n\nzqaa zqab zqac"})
    mrd_command("task=text", "dry_run=true")
    assert "1 run: 1 outdated." in caplog.text
    (second,) = mrd_command("task=text")
    assert (first["metrics"]["documents"], second["metrics"]["documents"]) == (75, 76)
    assert "bbcsport-fulltext.zip is not the one that it read" in caplog.text
    assert [path.read_bytes() for path in tmp_path.glob("outputs/outdated/*/result.json")] == [
        stored
    ]
    shutil.rmtree(tmp_path / "data")
    assert mrd_command("task=text") == [second]


@pytest.mark.parametrize(("rule", "repeated"), [("pooled", True), ("mean", False)])
def test_a_run_that_counted_weighted_pairs_wrongly(mrd_command, caplog, rule, repeated):
    options = "task=text", "budget=smoke", "distance=mmd", f"distance.kernel.bandwidth={rule}"
    as_format_1(mrd_command(*options)[0], "0.1.0")
    mrd_command(*options)
    assert ("the code of TextClustering has changed" in caplog.text) == repeated


def test_a_source_that_its_reader_does_not_declare(mrd_command, tmp_path, monkeypatch):
    monkeypatch.delitem(needs._OF_READER, "sport")
    write_data_folder(tmp_path / "data")
    mrd_command("task=text")
    write_data_folder(tmp_path / "data", {"topic 0/100.txt": "Title\n\nzqaa zqab zqac"})
    assert mrd_command("task=text")[0]["metrics"]["documents"] == 76


def test_the_full_data_set_after_its_sample(mrd_command, tmp_path):
    write_sprites(tmp_path / "data" / "images/dsprites_subset.npz", 200)
    mrd_command(*SPRITES)
    write_sprites(tmp_path / "data" / SOURCES["dsprites"].name, 300)
    (record,) = mrd_command(*SPRITES)
    assert [*record["provenance"]["data"]] == [Path(SOURCES["dsprites"].name).name]


def test_checkpoints_from_other_data_are_not_resumed(mrd_command, tmp_path, caplog):
    write_sprites(tmp_path / "data" / "images/dsprites_subset.npz", 200)
    with killed_at(2):
        mrd_command(*SPRITES, "checkpoint_seconds=0")
    write_sprites(tmp_path / "data" / "images/dsprites_subset.npz", 300)
    mrd_command(*SPRITES)
    assert "Resuming" not in caplog.text
    assert len([*tmp_path.glob("outputs/outdated/*/checkpoints/*")]) == 1


def test_a_fix_to_a_task_repeats_its_runs_once(
    mrd_command, report_command, monkeypatch, caplog, capsys
):
    mrd_command("task=text", "budget=smoke")
    monkeypatch.setattr(TextClustering, "revision", 1, raising=False)
    monkeypatch.setitem(identity._listing()["TextClustering"], "revision", 1)
    report_command("--metric", "ami")
    assert "older than a change to TextClustering" in capsys.readouterr().out
    for _ in range(2):
        mrd_command("task=text", "budget=smoke")
    assert caplog.text.count("out of date") == caplog.text.count("finished earlier") == 1
    report_command("--metric", "ami")
    assert "older than" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("module", "name"),
    [(document_files, "table"), (encoders, "as_sets"), (cluster_files, "draw_embedding")],
    ids=["before it is read", "after it is read", "at the end"],
)
def test_an_input_that_changes_during_the_run(mrd_command, monkeypatch, tmp_path, module, name):
    write_data_folder(tmp_path / "data")
    write_table(75)
    original = getattr(module, name)
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"my\.csv changed"):
        edit_first = wraps(original)(lambda *a, **k: write_table(60) or original(*a, **k))
        patch.setattr(module, name, edit_first)
        mrd_command(*TABLE)
    assert not [*tmp_path.glob("outputs/runs/*/*/result.json")]
    write_table(75)
    (record,) = mrd_command(*TABLE)
    assert record["metrics"]["documents"] == 75
    assert record["provenance"]["data"]["my.csv"] == files.checksum(tmp_path / "my.csv")


def test_an_edit_that_is_undone_after_it_was_read(mrd_command, monkeypatch, tmp_path):
    write_data_folder(tmp_path / "data")
    write_table(75)
    os.utime("my.csv", (0, 0))
    read = document_files.table

    @wraps(document_files.table)
    def read_the_edit(*arguments, **options):
        write_table(60)
        corpus = read(*arguments, **options)
        write_table(75)
        return corpus

    monkeypatch.setattr(document_files, "table", read_the_edit)
    with pytest.raises(SystemExit, match=r"my\.csv changed"):
        mrd_command(*TABLE)


@pytest.mark.parametrize("outputs", ["outputs", "deep/er", "."])
def test_the_outputs_may_lie_inside_the_input_folder(
    mrd_command, report_command, tmp_path, caplog, outputs
):
    for index, text in enumerate(planted.corpus().texts):
        (tmp_path / f"{index}.txt").write_text(text)
    report_command("figure2", "--outputs", outputs, "--published", str(RESULTS))
    assert len(files.visible(tmp_path)) == 75
    command = "task=text", "dataset=folder", "dataset.path=.", "vectors=tfidf"
    for sweep in ([], ["-m", "experiment_name=mine"], []):
        mrd_command(*sweep, *command, f"paths.outputs={outputs}")
        report_command("--outputs", outputs, "--metric", "documents")
    assert caplog.text.count("finished earlier") == 2
    (record,) = records.finished(tmp_path / outputs, None)
    assert record.metrics["documents"] == 75


def test_a_rerun_computes_again_keeps_the_old_run_and_can_go_on(
    mrd_command, tmp_path, monkeypatch, caplog, capsys
):
    sweep = "-m", "task=text", "budget=smoke", "distance=mmd", "seed=0,1"
    before = [(run["folder"] / "result.json").read_bytes() for run in mrd_command(*sweep)]
    computed, compute, run = [], distance_cache._resume, TextClustering.run
    monkeypatch.setattr(distance_cache, "_resume", lambda *x: computed.append(x) or compute(*x))

    def stop_at_seed_1(task, job):
        if job.seed:
            raise KeyboardInterrupt
        return run(task, job)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(TextClustering, "run", stop_at_seed_1)
        mrd_command(*sweep, "rerun=true")
    mrd_command(*sweep, re.search(r"rerun=\d\S+", capsys.readouterr().err)[0])
    assert caplog.messages[-1] == "1 already done, 1 done, 0 failed."
    kept = sorted(tmp_path.glob("outputs/outdated/*/result.json"))
    assert [path.read_bytes() for path in kept] == before and len(computed) == 1


def test_a_revision_that_is_not_listed_stops_the_run(mrd_command, monkeypatch):
    monkeypatch.setattr(TextClustering, "revision", 1, raising=False)
    with pytest.raises(SystemExit, match="make parts"):
        mrd_command("task=text", "budget=smoke")
