"""What a job is, where it goes and what data it lacks, before anything runs."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from hydra.utils import get_method
from omegaconf import DictConfig, OmegaConf

from mrd._core.errors import UserError, as_user_error
from mrd._core.inputs import check_count
from mrd.datasets import sources
from mrd.runner import identity


class Plan(NamedTuple):
    config: dict[str, Any]  # what the record keeps and the run is named by
    experiment: str | None
    data: Path
    outputs: Path
    folder: Path


def make(settings: DictConfig, choices: dict[str, str]) -> Plan:
    """`choices` maps each config group to the option chosen from it."""
    config = _result_settings(settings, choices)
    data, outputs = (
        Path(str(settings.paths[key])).expanduser().absolute() for key in ("data", "outputs")
    )
    experiment = None if settings.experiment_name is None else str(settings.experiment_name)
    if experiment is not None and not re.fullmatch(r"\w[\w.-]*", experiment):
        raise UserError("experiment_name names a folder, so use only letters, digits, - and _.")
    return Plan(config, experiment, data, outputs, identity.run_folder(outputs, config))


def missing_data(plan: Plan) -> list[str]:
    """The sources that are not in the data folder. Some of them a run would download."""
    task = plan.config["task"]
    readers = [] if task.get("generated") else [plan.config["dataset"], task.get("vectors")]
    return [
        name
        for reader in filter(None, readers)
        for name in sources.missing(get_method(reader["_target_"]), plan.data, reader)
    ]


def _result_settings(settings: DictConfig, choices: dict[str, str]) -> dict[str, Any]:
    """Other groups count only where these refer to them."""
    keys = ["task", "dataset", "distance", "budget", "seed"]
    resolved: Any = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
    config = {key: resolved[key] for key in keys}
    config["names"] = {group: choices[group] for group in ("task", "dataset", "distance")}
    with as_user_error("Bad setting"):
        check_count(config["seed"], "seed", least=0)
    if config["distance"] and isinstance(kernel := config["distance"].get("kernel"), str):
        raise UserError(f"A kernel is chosen with a slash: distance/kernel={kernel}.")
    wanted, given = config["task"].pop("reads"), config["dataset"].pop("kind")
    if wanted != given:
        raise UserError(
            f"task={choices['task']} reads {wanted}, and dataset={choices['dataset']} holds "
            f"{given}. Choose another, or leave dataset= out for the task's default."
        )
    return config
