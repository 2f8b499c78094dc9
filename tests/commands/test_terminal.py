"""What the commands print, whatever the user's text holds and whoever reads it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mrd.commands import entry

RELEASE = Path(__file__).parents[1] / "release/b3f0779"
ESCAPE = "\x1b]0;title\x07\x1b[2J"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WANDB_MODE", "disabled")


def start(command, *arguments, **options):
    return subprocess.run([Path(sys.executable).with_name(command), *arguments], **options)


@pytest.mark.slow
def test_a_columns_name_is_printed_as_plain_text():
    table = Path("points.csv")
    table.write_text(table.read_text().replace("x", f"x{ESCAPE}", 1))
    options = "task=text", "dataset=points", "dataset.path=points.csv", "dataset.label=label"
    done = start("mrd", *options, "distance=mmd", capture_output=True, text=True, check=True)
    assert "x\ufffd]0;title\ufffd\ufffd[2J" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize("name", [f"no{ESCAPE}", "~nobody-of-this-name", "~$book"])
@pytest.mark.parametrize(
    "line",
    [
        "run task=text dataset=table dataset.path={}",
        "compare {} points.csv",
        "predict {} points.csv",
        "sample {}",
        "status --outputs {}",
        "report figure2 --outputs {}",
    ],
)
def test_an_odd_path_gets_a_plain_message(monkeypatch, capsys, line, name):
    command, *arguments = line.format(name).split()
    monkeypatch.setenv("HYDRA_FULL_ERROR", "0")
    monkeypatch.setattr(sys, "argv", [command, *arguments])
    message = ""
    try:
        getattr(entry, command)()
    except SystemExit as stopped:
        message = str(stopped.code)
    message += "".join(capsys.readouterr())
    assert name.replace("\x1b", "\ufffd").replace("\x07", "\ufffd") in message
    assert "\x1b" not in message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "status", "written"),
    [
        ("mrd-compare points.csv new-points.csv", 0, "comparison.html"),
        ("mrd-compare points.csv far.csv --json --fail-on-difference", 1, "comparison.html"),
        (
            "mrd task=toy budget=smoke task.steps=2 seed=7",
            0,
            "outputs/runs/toy/*seed7*/result.json",
        ),
        ("mrd-report", 0, "outputs/report.html"),
        ("mrd-status --all", 0, "outputs"),
        ("mrd --help", 0, "outputs"),
    ],
)
def test_a_reader_that_has_left_costs_no_file_and_no_status(line, status, written):
    Path("far.csv").write_text("x,y\n" + "".join(f"9{k % 7},9{k % 5}\n" for k in range(40)))
    reading, writing = os.pipe()
    os.close(reading)
    done = start(*line.split(), stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert "pipe" not in done.stderr.lower()
    assert done.returncode == status
    assert any(Path().glob(written))


@pytest.mark.parametrize("sweep", [[], ["-m"]])
def test_a_tilde_in_quotes_is_the_home_folder(mrd_command, monkeypatch, tmp_path, sweep):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    mrd_command(*sweep, "task=solvers", "budget=smoke", "dry_run=true", "paths.outputs=~/out")
    assert (tmp_path / "home/out").is_dir()
    assert not (tmp_path / "~").exists()
