import json
import os
import struct
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
import wandb
from wandb.proto.wandb_internal_pb2 import Record

from mrd.runner import tracking
from mrd.runner.origin import Origin


def read_back(path):
    """A .wandb file is a LevelDB log of protocol buffers, in blocks of 32 KiB."""
    content, position, parts = path.read_bytes(), 7, b""
    while position < len(content):
        if (left := -position % 32768) < 7:
            position += left
        _, length, kind = struct.unpack_from("<IHB", content, position)
        parts += content[position + 7 : position + 7 + length]
        position += 7 + length
        if kind in (1, 4):  # whole, or the last part
            yield Record.FromString(parts)
            parts = b""


def entries(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


@pytest.mark.slow
def test_an_offline_run_mirrors_its_record(tmp_path):
    arguments = ["-m", "task=toy", "budget=smoke", "distance=mmd", "seed=0,1"]
    done = subprocess.run(
        [Path(sys.executable).with_name("mrd"), *arguments, "experiment_name=mine"],
        cwd=tmp_path,
        env=os.environ | {"HOME": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    seeds = []
    for path in tmp_path.glob("outputs/wandb/offline-run-*/*.wandb"):
        stream = list(read_back(path))
        run = next(one.run for one in stream if one.HasField("run"))
        folder = tmp_path / "outputs/runs/toy" / run.display_name
        record = json.loads((folder / "result.json").read_text())
        assert (run.run_group, run.job_type, run.project) == ("mine", "toy", "mrd")
        assert entries(run.config.update).items() >= record["config"].items()
        summary = entries(item for one in stream for item in one.summary.update)
        assert summary.items() >= record["metrics"].items()
        history = [entries(one.history.item) for one in stream if one.HasField("history")]
        assert [step["_step"] for step in history if "loss" in step] == [0, 50]
        (picture,) = path.parent.glob("files/media/images/*.png")
        assert picture.read_bytes() == (folder / "samples.png").read_bytes()
        seeds.append(record["config"]["seed"])
    assert sorted(seeds) == [0, 1]


def offline_runs(tmp_path, *arguments):
    """Each W&B run of the command, as its stream of records."""
    command = [Path(sys.executable).with_name("mrd"), *arguments]
    environment = os.environ | {"HOME": str(tmp_path)}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
    return [[*read_back(path)] for path in tmp_path.glob("outputs/wandb/offline-run-*/*.wandb")]


def history_of(stream):
    return [entries(one.history.item) for one in stream if one.HasField("history")]


@pytest.mark.slow
def test_a_sweep_is_a_group_and_its_runs_are_named_by_what_it_varied(tmp_path):
    options = "task=toy", "budget=smoke", "distance=mmd", "task.learning_rate=0.01,0.02"
    streams = offline_runs(tmp_path, "-m", *options)
    runs = [next(one.run for one in stream if one.HasField("run")) for stream in streams]
    names = sorted(run.display_name.split()[0] for run in runs)
    assert names == ["task.learning_rate=0.01", "task.learning_rate=0.02"]
    (group,) = {run.run_group for run in runs}
    assert group.startswith("toy by task.learning_rate ")
    assert [one["_step"] for one in history_of(streams[0]) if "monitor/recall" in one] == [50, 100]


@pytest.mark.slow
def test_every_task_logs_its_scores_and_a_picture_and_trainings_stay_apart(tmp_path):
    tasks = "toy,text,gan,adaptation,regression,solvers,cost,robustness,two_sample,losses"
    streams = offline_runs(tmp_path, "-m", f"task={tasks}", "budget=smoke", "distance=mmd")
    by_task = {next(one.run for one in s if one.HasField("run")).job_type: s for s in streams}
    assert by_task.keys() == {*tasks.split(",")}
    for task, stream in by_task.items():
        (path,) = tmp_path.glob(f"outputs/runs/{task}/*/result.json")
        name, score = next(iter(json.loads(path.read_text())["metrics"].items()))
        assert history_of(stream)[-1][name] == score, task
        assert "image-file" in str(history_of(stream)[-1]), task
    adaptation = by_task["adaptation"]
    axes = {one.metric.glob_name: one.metric.step_metric for one in adaptation}
    for name in ("weight_0_01", "weight_0_1"):
        curve = (one for one in history_of(adaptation) if f"{name}/target_accuracy" in one)
        assert [point[f"{name}/step"] for point in curve] == [10, 20, 30]
        assert axes[f"{name}/*"] == f"{name}/step"


def test_names_and_groups():
    swept = ["distance", "dataset", "row/table3", "seed"]
    job = ["task=adaptation", "distance=mmd", "dataset={source:a}", "+row/table3=mmd", "seed=1"]
    origin = Origin(job, swept)
    name = origin.run_name("office31-mmd-seed1-abc")
    assert name == "dataset={source:a} row/table3=mmd office31-mmd-seed1-abc"
    resumed = Origin([*job[:-1], "seed=2", "threads=1", "paths.outputs=elsewhere"], swept)
    another = Origin([*job, "task.steps=5"], swept)
    assert origin.group("adaptation") == resumed.group("adaptation") != another.group("adaptation")
    assert Origin(job, []).group("adaptation") is None


def test_it_goes_online_only_with_a_key(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert tracking.choose_mode("auto", is_private=False) == "offline"
    (tmp_path / "netrc").write_text("machine api.wandb.ai login user password not-a-key\n")
    with monkeypatch.context() as patch:
        patch.setenv("NETRC", str(tmp_path / "netrc"))
        assert tracking.choose_mode("auto", is_private=False) == "online"
    monkeypatch.setenv("WANDB_API_KEY", "not-a-key")
    assert tracking.choose_mode("auto", is_private=False) == "online"
    monkeypatch.setenv("WANDB_MODE", "offline")
    assert tracking.choose_mode("auto", is_private=False) == "offline"


@pytest.mark.parametrize(
    "content", ["default login anonymous password me@", "machine example.org login a password b"]
)
def test_a_password_for_other_hosts_is_no_key(monkeypatch, tmp_path, content):
    (tmp_path / "netrc").write_text(content + "\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert tracking.choose_mode("auto", is_private=False) == "offline"


@pytest.mark.parametrize("mode", ["offline", "disabled"])
@pytest.mark.parametrize("place", ["wandb", "home"])
def test_its_own_settings_files_outrank_a_key(monkeypatch, tmp_path, mode, place):
    """`wandb offline` and `wandb disabled` write such a file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path / "home"))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    (tmp_path / "netrc").write_text("machine api.wandb.ai login user password not-a-key\n")
    (tmp_path / place).mkdir()
    (tmp_path / place / "settings").write_text(f"[default]\nmode = {mode}\n")
    assert tracking.choose_mode("auto", is_private=False) == mode
    assert tracking.choose_mode("online", is_private=False) == "online"


@pytest.mark.parametrize(("given", "used"), [("dryrun", "offline"), ("shared", "shared")])
def test_its_other_modes_are_valid(mrd_command, monkeypatch, given, used):
    modes = []
    monkeypatch.setattr(wandb, "init", lambda mode, **_: modes.append(mode))
    mrd_command("task=text", "budget=smoke", wandb=given)
    assert modes == [used]


class BrokenRun:
    def __getattr__(self, name):
        raise ConnectionError(name)


@pytest.mark.parametrize("start", [lambda **_: 1 / 0, lambda **_: BrokenRun()])
def test_a_failure_costs_no_result(mrd_command, monkeypatch, caplog, start):
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setattr(wandb, "init", start)
    (record,) = mrd_command(
        "task=toy", "budget=smoke", "distance=mmd", "task.steps=2", wandb="offline"
    )
    assert record["metrics"]["precision"] > 0
    assert "W&B failed" in caplog.text


def test_an_agents_repeated_trial_reports_its_recorded_scores(mrd_command, monkeypatch):
    options = "task=text", "budget=smoke", "distance=energy"
    (record,) = mrd_command(*options)
    monkeypatch.setattr(tracking, "_start", start := Mock())
    mrd_command(*options, wandb="offline")
    assert not start.called
    monkeypatch.setenv("WANDB_SWEEP_ID", "abc")
    mrd_command(*options, wandb="offline")
    assert start.return_value.log.call_args.args[0]["ami"] == record["metrics"]["ami"]
    start.return_value.finish.assert_called_once_with(0)
