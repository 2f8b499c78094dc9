"""The worker processes of `hydra/launcher=joblib`: each has its GPU, and ends with its parent."""

import multiprocessing
import os
import threading
import time
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock, Timeout

WATCH_SECONDS = 0.5
NAME = "LokyProcess"  # joblib gives its workers this name, also in their command lines.


def is_worker() -> bool:
    return multiprocessing.current_process().name.startswith(NAME)


def own_gpu(gpus: int, folder: Path) -> int:
    """The workers take the GPUs in turn, and each keeps its own for all its jobs.

    Numbering the jobs instead would crowd the GPUs that happen to get the long ones.
    """
    return _seat(folder)[0] % gpus


@cache
def _seat(folder: Path) -> tuple[int, BaseFileLock]:
    """The lowest number that no other worker of this sweep has. The cache holds on to its lock."""
    for number in count():
        lock = FileLock(folder / f"{os.getppid()}-{number}.lock")
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    return number, lock


@cache
def end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, which would keep their memory and locks."""
    if is_worker() and (parent := multiprocessing.parent_process()):
        threading.Thread(target=_watch, args=(parent.pid,), daemon=True).start()


def _watch(parent: int) -> None:
    # A worker that has had no job yet runs none of our code, so the others must end it too.
    others: list[psutil.Process] = []
    with suppress(psutil.Error):
        others = [child for child in psutil.Process(parent).children() if child.pid != os.getpid()]
    while os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    for other in others:
        with suppress(psutil.Error):
            if any(part.startswith(NAME) for part in other.cmdline()):
                other.kill()
    os._exit(1)
