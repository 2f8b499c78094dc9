"""The processes of `hydra/launcher=joblib`."""

import os
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.slow

# Each job notes its process and its device, and waits until that many workers have done so.
TASK = """
import os, time
from pathlib import Path
import torch
from mrd.tasks.job import Outcome

torch.cuda.device_count = lambda: 2
torch.cuda.is_available = lambda: True
torch.cuda.get_device_name = lambda *_: "Card"


class Note:
    def __init__(self, workers, **_):
        self.workers = workers

    def run(self, job):
        Path(f"job-{job.seed}-{os.getpid()}").write_text(str(job.device))
        while len({path.name.split("-")[2] for path in Path().glob("job-*")}) < self.workers:
            time.sleep(0.05)
        return Outcome({"done": 1})
"""


@contextmanager
def sweep(folder, *options):
    (folder / "noting.py").write_text(TASK)
    command = [Path(sys.executable).with_name("mrd"), "-m", "task._target_=noting.Note", *options]
    variables = os.environ | {"PYTHONPATH": str(folder), "WANDB_MODE": "disabled"}
    parent = psutil.Popen([*command, "hydra/launcher=joblib"], cwd=folder, env=variables)
    try:
        yield parent
    finally:
        with suppress(psutil.NoSuchProcess):
            parent.kill()


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("device", "workers"), [("auto", {"cuda:0": 2, "cuda:1": 2}), ("cuda:1", {"cuda:1": 2})]
)
def test_the_workers_share_the_gpus_out_unless_one_is_named(tmp_path, device, workers):
    count = sum(workers.values())
    options = f"+task.workers={count}", f"hydra.launcher.n_jobs={count}", f"device={device}"
    with sweep(tmp_path, *options, "seed=range(7)") as parent:
        assert parent.wait(300) == 0
    jobs = [(path.name.split("-")[2], path.read_text()) for path in tmp_path.glob("job-*")]
    assert len(jobs) == 7
    assert Counter(gpu for _, gpu in set(jobs)) == workers


def test_busy_and_idle_workers_end_with_a_killed_parent(tmp_path):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    options = "+task.workers=9", "hydra.launcher.n_jobs=3", "seed=0,1"
    with sweep(tmp_path, *options) as parent:
        wait_until(lambda: len([*tmp_path.glob("job-*")]) == 2, 300)
        children = parent.children()
    try:
        assert len(children) >= 3
        wait_until(lambda: not any(map(is_alive, children)), 30)
    finally:
        for child in filter(is_alive, children):
            child.kill()
