"""A run's name: a hash of the settings that affect its result and of the user's input files."""

import hashlib
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mrd._core.errors import UserError
from mrd._core.paths import expanded
from mrd.store import files, revisions

# A setting called `path` names a user's file or folder. This setting lists any others that do.
INPUTS = "inputs"
# Options that leave a run's name alone at these values, which they have when they are not set.
NEUTRAL: dict[str, dict[str, Any]] = {
    "mrd.MultiGaussian": {"variances": [0.25, 0.5, 1, 2, 4]},
    "mrd.MMD": {"precision": "float64"},
    "mrd.SimplifiedMRD": {"precision": "float64"},
    "mrd.training.sgd.AnnealedSGD": {"warmup": 0, "cooldown": 0},
    "mrd.datasets.own_documents.table": {"sheet": None},
    "mrd.datasets.own_points.points": {"sheet": None, "decimal": None},
    "mrd.datasets.domains.folders": {"scale": None},
    "mrd.datasets.image_sets.folder": {"scale": None},
    "mrd.tasks.text.TextClustering": {"restarts": 10, "summary": None},
    "mrd.tasks.toy.Transformation": {"frequency": 0, "averaging": 0},
    "mrd.tasks.gan.ImageGeneration": {"cooldown": 0, "held_out": False, "monitor": None},
    "mrd.tasks.adaptation.LastStage": {"warmup": 0, "cooldown": 0},
    "mrd.tasks.adaptation.Adaptation": {
        "weight_rule": "clusters",
        "last_stage": {"_target_": "mrd.tasks.adaptation.LastStage", "steps": 0}
        | {"evaluate_every": 100, "batch_size": 32, "learning_rate": 0.003},
    },
}

Checksum = Callable[[Path], str]


def run_folder(outputs: Path, config: dict[str, Any], checksum: Checksum = files.checksum) -> Path:
    task, dataset, distance = (
        _plain(config["names"][key]) for key in ("task", "dataset", "distance")
    )

    def folder(settings: Any) -> Path:
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]
        return outputs / "runs" / task / f"{dataset}-{distance}-seed{config['seed']}-{digest}"

    settings = _canonical(config, "", checksum)
    in_full = folder(settings)  # as version 0.1.0 named a run that spelt a neutral option out
    for part in reversed([*revisions.parts(settings)]):  # a part may itself be a neutral value
        for option, value in NEUTRAL.get(part["_target_"], {}).items():
            if option in part and part[option] == value:
                del part[option]
    return in_full if in_full.exists() else folder(settings)


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _canonical(value: Any, key: str, checksum: Checksum, is_input: bool = False) -> Any:
    """A user's file or folder stands for its content, and 1 is the same as 1.0."""
    if isinstance(value, dict):
        inputs = ["path", *value.get(INPUTS, [])]
        return {
            name: _canonical(item, f"{key}.{name}", checksum, name in inputs)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_canonical(item, key, checksum, is_input) for item in value]
    if is_input and value is not None:
        path = expanded(str(value))
        if not path.exists():
            setting = ".".join(key.split(".")[-2:])
            raise UserError(f"There is nothing at {path.absolute()}. Check {setting}.")
        return checksum(path)
    return int(value) if isinstance(value, float) and value.is_integer() else value
