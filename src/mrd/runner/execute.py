"""A job that has work to do: seed it, build its parts, run it, record it."""

import functools
import logging
import os
import platform
import random
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import hydra
import numpy as np
import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

import mrd
from mrd._core.errors import UserError, as_user_error, reason
from mrd._core.options import check_count, check_positive, our_bases
from mrd.runner import configs, staleness, tracking, workers
from mrd.runner.origin import Origin
from mrd.runner.plan import Plan
from mrd.store import cache, files, identity, progress, records
from mrd.store.records import Record
from mrd.training.compute import choose_device, processor
from mrd.training.job import Job, Outcome, Task

log = logging.getLogger(__name__)
LIBRARIES = (
    "torch",
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "POT",
    "gensim",
    "nltk",
    "hydra-core",
    "sentence-transformers",
    "transformers",
    "timm",
    "torchmetrics",
)


def execute(settings: DictConfig, plan: Plan, origin: Origin) -> tuple[Record, bool]:
    """The job's record, and whether it was made here, and not by a process that came first."""
    _require_listed_as_coded(plan)
    configs.check_options(plan.config, identity.from_code)  # A user's part may extend one of ours.
    if progress.state(plan.folder) == progress.RUNNING:
        log.info("Waiting for another process to finish %s", plan.folder)
    with progress.lock(plan.folder):
        if why := staleness.reason(plan):
            staleness.set_aside(plan, why)
        if record := records.read(plan.folder):
            return record, False
        return _attempt(settings, plan, origin), True


def _require_listed_as_coded(plan: Plan) -> None:
    """The run was named by the listing. This also imports every part, before any folder is made."""
    for target in plan.targets:
        if identity.from_code(target) != identity.for_planning(target) and identity.is_ours(target):
            raise UserError(f"The options or the revision of {target} changed. Run make parts.")


def _attempt(settings: DictConfig, plan: Plan, origin: Origin) -> Record:
    files.remove_unfinished(plan.folder, "**/*")
    # If this process is killed, its lock on the run goes, and mrd-status then shows this note.
    progress.note(plan.folder, origin.label, progress.INTERRUPTED, basis=staleness.basis(plan))
    try:
        with _threads(settings.threads):
            record = _run(settings, plan, origin)
    except BaseException as error:
        with suppress(OSError):  # the disk may be full
            if plan.snapshot.changed():
                shutil.rmtree(plan.folder / records.CHECKPOINTS, ignore_errors=True)
            if isinstance(error, Exception):
                progress.note(plan.folder, origin.label, progress.FAILED, reason(error))
        if isinstance(error, Exception) and (
            hint := next(configs.words_for_numbers(plan.built), "")
        ):
            raise UserError(f"{hint}\nThe run failed with: {reason(error)}") from error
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


def _run(settings: DictConfig, plan: Plan, origin: Origin) -> Record:
    config, folder = plan.config, plan.folder
    commit()  # It is noted now, as the checkout may change while the run goes on.
    task: Task = _build(plan.built, "task")
    distance, dataset = _build(plan.built, "distance"), _build(plan.built, "dataset")
    with as_user_error("Bad setting"):
        device = _device(settings.device, plan)
        check_positive(settings.checkpoint_seconds, "checkpoint_seconds", or_zero=True)
    with tracking.mirror_of(settings, plan, origin) as mirror:
        seed = config["seed"]
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.manual_seed(seed)
        places = plan.data, plan.outputs / "cache", folder
        job = Job(seed, distance, dataset, *places, mirror.log, device, settings.checkpoint_seconds)
        with plan.snapshot.watching(), cache.only_since(plan.not_before):
            outcome = task.run(job)
        seconds = job.stopwatch.seconds()
        made_by = provenance(job, outcome, plan)
        kind = _kind_of(task) or config["task"]["_target_"]
        record = Record(folder, kind, config, plan.identity, outcome.metrics, seconds, made_by)
        records.write(record)
        mirror.summarise(record, outcome.images)
    return record


def _kind_of(task: Task) -> str | None:
    """The name of the task of ours that this one is or extends, whose tables it can join."""
    ours = our_bases(type(task))
    return next((kind.__name__ for kind in ours if kind is not Task), None)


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
    # From 1.4, Hydra asks which packages a config may call. Ours may call all that it names.
    targets = [part["_target_"] for part in identity.parts(settings)]
    modules = targets + [identity.locate(target).__module__ for target in targets]
    packages = sorted({"mrd.*", *(f"{module.partition('.')[0]}.*" for module in modules)})
    allowed = {"_execution_whitelist_": packages} if hydra.__version__ >= "1.4" else {}
    try:
        return instantiate(settings, _convert_="all", **allowed)
    except (InstantiationException, TypeError, ValueError) as error:
        # Hydra 1.3 wraps the part's own complaint, and 1.4 passes it on.
        cause = error.__cause__ if isinstance(error, InstantiationException) else None
        raise UserError(f"Bad setting in {group}: {reason(cause or error)}") from error


def provenance(job: Job, outcome: Outcome, plan: Plan) -> dict[str, Any]:
    compute = outcome.compute
    precision = " and ".join(sorted({compute.precision, *job.precisions_used}))
    sources = _by_name([*dict.fromkeys(map(Path.absolute, (*outcome.sources, *plan.sources())))])
    return {
        "version": mrd.__version__,
        "commit": commit(),
        "libraries": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in LIBRARIES},
        "hardware": hardware()
        | {"device": compute.device.type, "precision": precision, "tf32": compute.tf32}
        | ({"gpu": compute.gpu} if compute.gpu else {}),
        "revisions": staleness.revisions(plan),
        "code": plan.code_fingerprints(),
        "data": {name: plan.snapshot.checksum(path) for name, path in sources.items()},
        "places": {
            name: path.relative_to(plan.data).as_posix()
            for name, path in sources.items()
            if path.is_relative_to(plan.data)
        },
        "materials": list(outcome.materials),
    }


def _by_name(sources: list[Path]) -> dict[str, Path]:
    """Each file by its name, or by its folder's too where two files share a name."""
    names = [path.name for path in sources]
    return {
        name if names.count(name) == 1 else f"{path.parent.name}/{name}": path
        for name, path in zip(names, sources, strict=True)
    }


def hardware() -> dict[str, Any]:
    return {
        "processor": processor().get("cpu_name") or platform.machine(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
    }


@functools.cache
def commit() -> str | None:
    """The checkout's commit. An installed copy must not borrow that of the user's project."""
    root = Path(mrd.__file__).parents[2]
    if not (root / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(
            command, cwd=root, capture_output=True, text=True, check=True
        ).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
