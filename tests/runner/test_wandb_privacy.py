"""What W&B's real client sends, as a stand-in for its server receives it."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import wandb
from wandb_server import recording

from mrd.datasets import sources
from mrd.runner import execute

RELEASE = Path(__file__).parents[1] / "release/b3f0779"
KEY = {"WANDB_API_KEY": "a" * 40}
REMOTE = "https://example.org/secret-project.git"
OWN_POINTS = "task=text dataset=points dataset.path=points.csv dataset.label=label distance=mmd"
TOY = "task=toy budget=smoke task.steps=2 distance=mmd"


@pytest.fixture
def sent(tmp_path):
    """Runs `mrd` in a git checkout of the user's, and returns the requests that it made."""
    shutil.copy(RELEASE / "points.csv", tmp_path)
    # W&B takes a script inside the checkout for the user's code.
    script = shutil.copy(Path(sys.executable).with_name("mrd"), tmp_path)
    author = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    for command in ("init", f"remote add origin {REMOTE}", "commit --allow-empty -m start"):
        subprocess.run(["git", *author, *command.split()], cwd=tmp_path, check=True)

    def run(arguments, **variables):
        with recording() as server:
            subprocess.run(
                [script, *arguments.split()],
                cwd=tmp_path,
                env=os.environ | server.environment | {"HOME": str(tmp_path)} | KEY | variables,
                stdin=subprocess.DEVNULL,
                check=True,
                timeout=200,
            )
        return server.received

    return run


def uploads(requests):
    """The files, apart from pictures."""
    names = (Path(path).name for method, path, _ in requests if method == "PUT")
    return {name for name in names if not name.endswith(".png")}


def new_run(requests):
    queries = (json.loads(body) for _, path, body in requests if path.endswith("/graphql"))
    return next(query["variables"] for query in queries if "upsertBucket" in query["query"])


@pytest.mark.slow
def test_a_key_alone_sends_nothing_of_a_run_on_own_data(sent, tmp_path):
    assert sent(OWN_POINTS) == []
    assert any(tmp_path.glob("outputs/wandb/offline-run-*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "variables"), [(TOY, {}), (OWN_POINTS, {"WANDB_MODE": "online"})]
)
def test_an_online_run_says_nothing_of_the_host_git_or_code(sent, tmp_path, arguments, variables):
    requests = sent(arguments, **variables)
    run = new_run(requests)
    assert run["project"] == "mrd"
    assert [key for key in ("host", "commit", "repo") if run.get(key)] == []
    assert "CONNECT" not in {method for method, _, _ in requests}
    assert uploads(requests) == {"config.yaml", "wandb-summary.json"}
    everything = b"".join(body for _, _, body in requests)
    for secret in (f'"{socket.gethostname()}"', REMOTE, sys.prefix, tmp_path, "distance=mmd"):
        assert str(secret).encode() not in everything


@pytest.mark.slow
def test_a_request_for_the_git_state_sends_no_more_than_that(sent):
    requests = sent(TOY, WANDB_DISABLE_GIT="false")
    assert (new_run(requests)["repo"], new_run(requests).get("host") or None) == (REMOTE, None)
    assert uploads(requests) == {"config.yaml", "wandb-summary.json"}


@pytest.mark.slow
def test_its_own_variables_are_honoured(sent, tmp_path):
    names = {"project": "PROJECT", "displayName": "NAME", "groupName": "RUN_GROUP"}
    names |= {"jobType": "JOB_TYPE", "host": "HOST", "entity": "ENTITY", "notes": "NOTES"}
    variables = {f"WANDB_{name}": f"their-{key}" for key, name in names.items()}
    (tmp_path / "logs").mkdir()
    run = new_run(sent(TOY, **variables, WANDB_DIR="logs"))
    assert {key: run[key] for key in names} == {key: f"their-{key}" for key in names}
    assert any(tmp_path.glob("logs/wandb/run-*"))


class Started(BaseException):
    """Carries the arguments of `wandb.init`, after which the run itself is of no interest."""


@pytest.fixture
def started(mrd_command, monkeypatch, tmp_path):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("outputs"))

    def init(**arguments):
        raise Started(arguments)

    def start(arguments, **variables):
        for name, value in (KEY | variables).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(Started) as stopped:
            mrd_command(*arguments.split(), wandb=None)
        return stopped.value.args[0]

    monkeypatch.setattr(wandb, "init", init)
    monkeypatch.setattr(execute, "_build", lambda *_: None)
    return start


@pytest.mark.parametrize(
    "arguments",
    [
        OWN_POINTS,
        "task=text dataset=table dataset.path=tickets.csv",
        "task=text dataset=folder dataset.path=encoder",
        "task=gan dataset=images dataset.path=target",
        "task=adaptation dataset=folders dataset.source=target dataset.target=target",
        "task=text vectors=file vectors.path=tickets.csv",
        "task=text vectors=sentence vectors.model=encoder",
        "task=regression task.backbone.path=encoder/model.safetensors",
        "task=toy dataset._target_=statistics.mean",
        "task=toy task._target_=argparse.Namespace",
    ],
)
def test_whatever_reads_the_users_files_stays_offline(started, arguments):
    assert started(arguments)["mode"] == "offline"


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        ("task=text", {}),
        ("task=text vectors=sentence", {}),
        ("task=toy distance._target_=argparse.Namespace", {}),
        (OWN_POINTS, {"WANDB_MODE": "online"}),
        (OWN_POINTS + " wandb.mode=online", {}),
        (OWN_POINTS, {"WANDB_SWEEP_ID": "abc"}),
    ],
)
def test_public_data_or_a_request_goes_online(started, arguments, variables):
    assert started(arguments, **variables)["mode"] == "online"


def test_a_data_set_that_the_system_installed_is_public(started, monkeypatch, tmp_path):
    monkeypatch.setattr(sources.Source, "present", lambda *_: tmp_path / "tickets.csv")
    assert started("task=gan dataset=fashion_mnist")["mode"] == "online"


def test_the_command_line_outranks_the_variables(started):
    assert started(f"{TOY} wandb.project=mine", WANDB_PROJECT="theirs")["project"] == "mine"
