import json
import random
import shutil
import signal
import subprocess
import sys
import time
from functools import wraps
from pathlib import Path

import processes
import pytest

from mrd.commands import status
from mrd.report.render import table
from mrd.report.sweeps import table as own_table
from mrd.runner import launch
from mrd.store import progress, records

pytestmark = pytest.mark.usefixtures("blank_pictures")

SWEEP = ("-m", "task=gan,adaptation", "seed=0,1", "distance=mmd", "budget=smoke", "threads=1")
SWEEP += ("task.steps=4", "checkpoint_seconds=0", "experiment_name=mine")
TEXT = ("task=text", "budget=smoke")


def outcome(folder):
    """The sweep's tables, and every number in its records but the times."""
    runs = records.finished(folder / "outputs", "mine")
    tables = [
        own_table.build("mine", own_table.Request(["task"], ["seed"], [one]), runs)
        for one in ("agreement", "fd_test_resnet")
    ]
    return [*map(table.markdown, tables)], {
        run.folder.name: {key: value for key, value in run.metrics.items() if "seconds" not in key}
        for run in runs
    }


def finished_files(folder):
    return {path: path.read_bytes() for path in folder.glob("outputs/runs/*/*/result.json")}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert processes.finish(processes.start(folder, *SWEEP)) == 0
    assert len(finished_files(folder)) == 4
    return outcome(folder)


@pytest.fixture
def status_command(monkeypatch, capsys):
    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["mrd-status", *map(str, arguments)])
        status.main()
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
@pytest.mark.slow
def test_a_sweep_killed_again_and_again_ends_as_an_unbroken_one(tmp_path, unbroken, sent, code):
    points, kept, codes = random.Random(int(sent)), {}, []
    while 0 not in codes:
        at = points.randrange(8, 60 + 10 * len(codes))
        codes.append(processes.finish(processes.start(tmp_path, *SWEEP, signal_at=(sent, at))))
        assert codes[-1] in (0, code)
        assert kept.items() <= (kept := finished_files(tmp_path)).items()
    assert len(codes) > 3
    assert outcome(tmp_path) == unbroken
    assert not list(tmp_path.glob("outputs/runs/**/.????????????????????????????????.*"))


@pytest.mark.slow
def test_truncated_checkpoints_and_caches_are_made_again(tmp_path, unbroken):
    processes.finish(processes.start(tmp_path, *SWEEP, signal_at=(signal.SIGKILL, 48)))
    stored = list(tmp_path.glob("outputs/**/[!.]*.safetensors"))
    assert {"checkpoints", "features", "floors"} == {path.parent.name for path in stored}
    for path in stored:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert processes.finish(processes.start(tmp_path, *SWEEP)) == 0
    assert outcome(tmp_path) == unbroken


@pytest.mark.slow
def test_a_full_disk_fails_only_the_jobs_that_need_room(tmp_path, unbroken, status_command):
    assert processes.finish(processes.start(tmp_path, *SWEEP, largest_file=100_000)) == 1
    listing = status_command("--outputs", tmp_path / "outputs")
    assert listing.endswith("2 done, 2 failed\n")
    assert listing.count("File too large") == 2
    kept = finished_files(tmp_path)
    assert processes.finish(processes.start(tmp_path, *SWEEP, largest_file=100)) == 1
    assert processes.finish(processes.start(tmp_path, *SWEEP)) == 0
    assert kept.items() < finished_files(tmp_path).items()
    assert outcome(tmp_path) == unbroken


@pytest.mark.slow
def test_two_sweeps_share_one_folder(tmp_path, unbroken):
    both, seen = [processes.start(tmp_path, *SWEEP) for _ in range(2)], set()
    while any(process.is_alive() for process in both):
        seen |= finished_files(tmp_path).items()
        time.sleep(0.05)
    assert [*map(processes.finish, both)] == [0, 0]
    assert seen <= finished_files(tmp_path).items()  # no record was written twice
    assert outcome(tmp_path) == unbroken


@pytest.mark.slow
def test_a_job_waits_for_the_process_that_has_it(tmp_path, mrd_command, status_command):
    folder = mrd_command(*TEXT)[0]["folder"]
    record = (folder / "result.json").read_text()
    (folder / "result.json").unlink()
    with progress.lock(folder):
        waiting = processes.start(tmp_path, *TEXT)
        waiting.join(3)
        assert waiting.is_alive()
        assert status_command().endswith("1 running\n")
        (folder / "result.json").write_text(record)
    assert processes.finish(waiting) == 0
    assert (folder / "result.json").read_text() == record


@pytest.mark.slow
def test_an_interrupted_sweep_survives_a_move(tmp_path, unbroken, status_command):
    (first := tmp_path / "first").mkdir()
    processes.finish(processes.start(first, *SWEEP, signal_at=(signal.SIGKILL, 48)))
    shutil.move(first / "outputs", tmp_path)
    assert status_command("mine", "--outputs", tmp_path / "outputs").endswith("1 interrupted\n")
    assert processes.finish(processes.start(tmp_path, *SWEEP)) == 0
    assert outcome(tmp_path) == unbroken


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
@pytest.mark.slow
def test_launchers_agree(tmp_path, unbroken, launcher):
    # The local executor starts every job at once, so it is given only two.
    if launcher == "submitit_local":
        processes.finish(processes.start(tmp_path, *(one.replace("0,1", "0") for one in SWEEP)))
    command = [Path(sys.executable).with_name("mrd"), *SWEEP, f"hydra/launcher={launcher}"]
    command = [
        str(one).replace("0,1", "1" if launcher == "submitit_local" else "0,1") for one in command
    ]
    subprocess.run([*command, "wandb.mode=disabled"], cwd=tmp_path, check=True)
    assert outcome(tmp_path) == unbroken


def test_failures_neither_stop_nor_hide_each_other(mrd_command, status_command, caplog):
    with pytest.raises(
        SystemExit, match=r"too few for 500.*\n1 done, 2 failed: task.n_clusters=500; .*=0\.$"
    ):
        mrd_command(*TEXT, "-m", "task.n_clusters=500,3,0")
    assert caplog.text.count("Failed: ") == 2
    listing = status_command()
    assert listing.endswith("1 done, 2 failed\n")
    assert "task.n_clusters=500" in listing
    assert "n_clusters must be at least 1" in listing


def test_a_dry_run_lists_states_and_missing_data(mrd_command, caplog, tmp_path):
    mrd_command(*TEXT)
    before = sorted(tmp_path.glob("outputs/runs/**/*"))
    mrd_command("-m", "task=text", "budget=smoke,cpu", "dry_run=true")
    done, to_do, counts, size, missing, _, hours = caplog.messages[-7:]
    assert done.split() == ["done", "task=text", "budget=smoke", "dry_run=True"]
    assert to_do.startswith("to do")
    assert to_do.endswith("text/bbcsport-fulltext.zip, vectors/en_core_web_lg-3.8.0.bin")
    assert (counts.strip(), size) == ("2 runs: 1 done, 1 to do.", "To do: 1 run at budget=cpu.")
    assert missing.startswith(f"Missing from {tmp_path / 'data'}: ") and "bbcsport" in missing
    assert "for 1, by the published runs of the same settings, on a CPU" in hours
    assert sorted(tmp_path.glob("outputs/runs/**/*")) == before


def test_missing_data_is_skipped_on_request_and_explained(mrd_command, report_command, tmp_path):
    assert mrd_command("experiment=table2-celeba", "skip_missing=true") == []
    report_command()
    assert "3 skipped: missing from the data folder: images/celeba" in (
        tmp_path / "outputs/report.md"
    ).read_text(encoding="utf-8")


def test_a_note_has_a_format(tmp_path):
    progress.note(tmp_path, "seed=1", progress.FAILED, "why")
    assert json.loads((tmp_path / progress.NOTE).read_text())["format"] == 2
    assert progress.state(tmp_path) == progress.FAILED


@pytest.mark.parametrize(
    ("options", "stated"),
    [
        (
            "experiment=table3 budget=paper",
            "90 runs at budget=paper, with 378 trainings of 10,000 steps, meant for a GPU",
        ),
        ("experiment=table2 +row/table2=mrd seed=0,1", "6 runs at budget=cpu, with 6 trainings of"),
        ("-m task=text distance=mrd,mmd seed=range(3)", "6 runs at budget=cpu."),
        ("-m task=toy task.steps=1,2", "2 runs at budget=cpu, with 2 trainings of 1 to 2 steps."),
    ],
)
def test_a_sweep_states_its_size_before_it_starts(
    mrd_command, monkeypatch, caplog, options, stated
):
    def stop(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("mrd.runner.execute.execute", stop)
    with pytest.raises(SystemExit):
        mrd_command(*options.split())
    assert f"To do: {stated}" in caplog.text


def test_an_empty_record_is_damaged_and_not_done(mrd_command, status_command):
    (mrd_command(*TEXT)[0]["folder"] / "result.json").write_text("")
    assert status_command().endswith("1 damaged\n")
    mrd_command(*TEXT, "rerun=true")
    assert status_command().endswith("1 done\n")


def test_finished_jobs_are_not_launched(mrd_command, monkeypatch):
    mrd_command("-m", *TEXT, "seed=0,2")
    launched, job = [], launch.job
    monkeypatch.setattr(launch, "job", wraps(job)(lambda x: launched.append(x.seed) or job(x)))
    runs = mrd_command("-m", *TEXT, "seed=range(3)")
    assert launched == [1]
    assert [run["config"]["seed"] for run in runs] == [0, 2, 1]
