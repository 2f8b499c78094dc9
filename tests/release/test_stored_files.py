"""What release f426cf5 stored still works.

f426cf5/outputs holds its smoke runs' records, two caches, and two runs of the narrowest GAN: one
finished, and one stopped after three of its six steps.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mrd.commands import sample

RELEASE = Path(__file__).with_name("f426cf5")
NARROW_GAN = "task=gan", "budget=smoke", "task.width=1", "task.steps=6"


@pytest.fixture(autouse=True)
def outputs(tmp_path):
    return shutil.copytree(RELEASE / "outputs", tmp_path / "outputs")


def contents(outputs):
    return {path: path.read_bytes() for path in outputs.glob("runs/*/*/result.json")}


def test_its_finished_runs_are_not_repeated(mrd_command, outputs, caplog):
    before = contents(outputs)
    mrd_command("-m", "task=text,gan,adaptation,regression", "budget=smoke")
    mrd_command("-m", "task=toy", "budget=smoke", "distance=mrd,mmd", "seed=0,1")
    assert caplog.text.count("finished earlier") == 8
    assert contents(outputs) == before


def test_its_records_make_a_table(report_command, outputs, capsys):
    report_command("mine", "--outputs", str(outputs), "--metric", "recall", "--columns", "seed")
    assert "| mrd | 0.841 | 0.856 |" in capsys.readouterr().out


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


def test_its_caches_are_used(mrd_command, outputs):
    before = sorted(outputs.glob("cache/*/[!.]*"))
    mrd_command("task=text", "budget=smoke", "seed=1")
    mrd_command(*NARROW_GAN, "seed=1")
    assert sorted(outputs.glob("cache/*/[!.]*")) == before
