"""One job from start to finish: name it, skip it if it is done, seed it, run it, record it."""

import logging
import random
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from mrd._core.errors import UserError, as_user_error, reason
from mrd._core.inputs import check_count, check_positive
from mrd.runner import identity, provenance, staleness, tracking, workers
from mrd.runner.plan import Plan
from mrd.store import files, progress, records
from mrd.store.records import Record
from mrd.training.compute import choose_device
from mrd.training.job import Job, Task

log = logging.getLogger(__name__)


def execute(settings: DictConfig, plan: Plan, label: str) -> Record:
    """`label` is how the user asked for the job."""
    if staleness.reason(plan) or (record := records.read(plan.folder)) is None:
        if progress.state(plan.folder) == progress.RUNNING:
            log.info("Waiting for another process to finish %s", plan.folder)
        with progress.lock(plan.folder):
            if why := staleness.reason(plan):
                staleness.set_aside(plan, why)
            if (record := records.read(plan.folder)) is None:
                record = _attempt(settings, plan, label)
                log.info("%s in %.1f s: %s", _scores(record), record.seconds, plan.folder)
                return record
    log.info("%s, finished earlier: %s", _scores(record), plan.folder)
    return record


def _attempt(settings: DictConfig, plan: Plan, label: str) -> Record:
    files.remove_unfinished(plan.folder, "**/*")
    # True once the lock is gone.
    progress.note(plan.folder, label, progress.INTERRUPTED, basis=staleness.basis(plan))
    try:
        with _threads(settings.threads):
            record = _run(settings, plan)
    except BaseException as error:
        with suppress(OSError):  # the disk may be full
            if plan.snapshot.changed():
                shutil.rmtree(plan.folder / records.CHECKPOINTS, ignore_errors=True)
            if isinstance(error, Exception):
                progress.note(plan.folder, label, progress.FAILED, reason(error))
        raise
    shutil.rmtree(plan.folder / records.CHECKPOINTS, ignore_errors=True)
    (plan.folder / progress.NOTE).unlink()
    return record


@contextmanager
def _threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    with as_user_error("Bad setting"):
        check_count(before if count is None else count, "threads")
    torch.set_num_threads(count or before)
    try:
        with threadpool_limits(count):
            yield
    finally:
        torch.set_num_threads(before)


def _run(settings: DictConfig, plan: Plan) -> Record:
    config, folder = plan.config, plan.folder
    provenance.commit()  # of the code as it is loaded, whatever happens to the tree later
    task: Task = _build(plan.built, "task")
    distance, dataset = _build(plan.built, "distance"), _build(plan.built, "dataset")
    with as_user_error("Bad setting"):
        mode = tracking.choose_mode(settings.wandb.mode, is_private=plan.is_private)
        device = _device(settings.device, plan)
        check_positive(settings.checkpoint_seconds, "checkpoint_seconds", or_zero=True)
    defaults = {
        "project": "mrd",
        "run_group": plan.experiment,
        "run_job_type": config["names"]["task"],
        "run_name": folder.name,
    }
    chosen = {"project": settings.wandb.project, "entity": settings.wandb.entity, "config": config}
    with tracking.mirror(mode, plan.outputs, defaults, **chosen) as mirror:
        seed = config["seed"]
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.manual_seed(seed)
        start = time.perf_counter()
        places = plan.data, plan.outputs / "cache", folder
        job = Job(seed, distance, dataset, *places, mirror.log, device, settings.checkpoint_seconds)
        with plan.snapshot.watching():
            outcome = task.run(job)
        seconds = time.perf_counter() - start
        record = Record(
            folder, config, outcome.metrics, seconds, provenance.describe(outcome, plan)
        )
        records.write(record)
        mirror.summarise(record, outcome.images)
    return record


def _device(name: str, plan: Plan) -> torch.device:
    """Parallel jobs share the GPUs out, unless the user names one by its number."""
    device = choose_device(name)
    if device.type == "cuda" and device.index is None and workers.is_worker():
        number = workers.own_gpu(torch.cuda.device_count(), plan.outputs / "cache/workers")
        return torch.device("cuda", number)
    return device


def _build(config: dict[str, Any], group: str) -> Any:
    settings = config[group] and {
        key: value for key, value in config[group].items() if key != identity.INPUTS
    }
    try:
        return instantiate(settings, _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__ or error
        hint = " Its folder must be on PYTHONPATH." if isinstance(cause, ImportError) else ""
        raise UserError(f"Bad setting in {group}: {reason(cause)}{hint}") from error


def _scores(record: Record) -> str:
    """A task lists its main metrics first."""
    return ", ".join(
        f"{name} {value if isinstance(value, int) else format(value, '.4g')}"
        for name, value in list(record.metrics.items())[:3]
    )
