"""What produced a result: code, libraries, hardware and data."""

import os
import platform
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import torch

import mrd
from mrd.runner import staleness
from mrd.runner.plan import Plan
from mrd.training.compute import processor
from mrd.training.job import Job, Outcome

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


def describe(job: Job, outcome: Outcome, plan: Plan) -> dict[str, Any]:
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


@cache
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
