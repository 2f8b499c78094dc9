"""What a job is, where it goes and what data it lacks, before anything runs."""

import logging
import re
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from omegaconf import DictConfig, OmegaConf

from mrd._core.errors import UserError, as_user_error
from mrd._core.inputs import check_count, check_flag
from mrd._core.paths import expanded
from mrd.datasets import sources
from mrd.datasets.stand_ins import STAND_INS
from mrd.runner import identity
from mrd.store import revisions
from mrd.store.snapshot import Snapshot

log = logging.getLogger(__name__)


class Plan(NamedTuple):
    config: dict[str, Any]  # what the record keeps and the run is named by
    built: dict[str, Any]  # what is built from it: the same, but for any stand-ins
    experiment: str | None
    row: str
    data: Path
    outputs: Path
    folder: Path
    snapshot: Snapshot
    sources: dict[Path, str]  # those in the data folder that it will read, and their checksums
    missing: list[str]  # the others, some of which it would download
    revisions: revisions.Revisions
    is_private: bool  # whether it may read anything but the public and generated data sets


def make(settings: DictConfig, choices: dict[str, str]) -> Plan:
    """`choices` maps each config group to the option chosen from it."""
    config = _result_settings(settings, choices)
    built = _with_stand_ins(config, settings.dataset.kind)
    data, outputs = (expanded(str(settings.paths[key])).absolute() for key in ("data", "outputs"))
    experiment = None if settings.experiment_name is None else str(settings.experiment_name)
    if experiment is not None and not re.fullmatch(r"\w[\w.-]*", experiment):
        raise UserError("experiment_name names a folder, so use only letters, digits, - and _.")
    snapshot = Snapshot(outputs)
    folder = identity.run_folder(outputs, config, snapshot.add)
    has_own_inputs = bool(snapshot.paths())
    needed, code = [], dict[str, int | str | None](revisions.of_our_code(built))
    for part in revisions.parts(built):
        with suppress(
            AttributeError, ImportError, ValueError
        ):  # building it will say what is wrong
            target = resolve_name(name := part["_target_"])
            needed += sources.look_for(target, data, part)
            code |= {} if revisions.is_ours(name) else {name: revisions.fingerprint(target)}
    # Another job's download may replace a source by its equal, so only the content counts.
    present = {path: snapshot.add(path, by_time=False) for path in needed if path.exists()}
    missing = sorted(str(path.relative_to(data)) for path in needed if path not in present)
    row = str(settings.get("row_name") or "")
    is_private = has_own_inputs or _names_a_source(built, needed) or _has_own_readers(config)
    places = data, outputs, folder
    return Plan(
        config, built, experiment, row, *places, snapshot, present, missing, code, is_private
    )


def _names_a_source(built: dict[str, Any], needed: list[Path]) -> bool:
    """Whether a setting is the path of one of these sources, as for the user's own encoder."""
    values = (value for part in revisions.parts(built) for value in part.values())
    return any(isinstance(value, str) and expanded(value).resolve() in needed for value in values)


def _has_own_readers(config: dict[str, Any]) -> bool:
    """What a user's own task or data set reads is not known, so it is taken to be theirs."""
    parts = revisions.parts([config["task"], config["dataset"]])
    return not all(revisions.is_ours(part["_target_"]) for part in parts)


def _with_stand_ins(config: dict[str, Any], kind: str) -> dict[str, Any]:
    generated = config["task"].get("generated") is True and kind in STAND_INS
    readers = {
        name: {"_target_": target, "_partial_": True}
        for name, target in (STAND_INS[kind] if generated else {}).items()
    }
    task = {key: readers.get(key, value) for key, value in config["task"].items()}
    return config | {"task": task, "dataset": readers.get("dataset", config["dataset"])}


def _result_settings(settings: DictConfig, choices: dict[str, str]) -> dict[str, Any]:
    """Other groups count only where these refer to them."""
    keys = ["task", "dataset", "distance", "budget", "seed"]
    resolved: Any = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
    if removed := [key for key in keys if key not in resolved]:
        raise UserError(f"Every run needs its {removed[0]}, so ~{removed[0]} cannot remove it.")
    for group, key in (("task", "_target_"), ("task", "reads"), ("dataset", "kind")):
        if key not in (resolved[group] or {}):
            raise UserError(f"Every {group} needs `{key}`, and {group}.{key} is not set.")
    config = {key: resolved[key] for key in keys}
    config["names"] = {group: choices[group] for group in ("task", "dataset", "distance")}
    with as_user_error("Bad setting"):
        check_count(config["seed"], "seed", least=0)
        if revisions.is_ours(config["task"]["_target_"]):
            check_flag(config["task"].get("generated", False), "task.generated")
    _require_a_heeded_budget(config, choices.get("budget"))
    if config["distance"] and isinstance(kernel := config["distance"].get("kernel"), str):
        raise UserError(f"A kernel is chosen with a slash: distance/kernel={kernel}.")
    wanted, given = config["task"].pop("reads"), config["dataset"].pop("kind")
    if wanted != given:
        raise UserError(
            f"task={choices['task']} reads {wanted}, and dataset={choices['dataset']} holds "
            f"{given}. Choose another, or leave dataset= out for the task's default."
        )
    return config


def _require_a_heeded_budget(config: dict[str, Any], option: str | None) -> None:
    """A budget's file that lacks the header puts its values where no task looks."""
    advice = (
        f"budget={option} sets %s inside `budget`, where it has no effect. Start its file with "
        "`# @package _global_`, and write budget: {name: ...} and task: {...}."
    )
    for key, value in config["budget"].items():
        if key in ("task", "dataset", "distance", "tuned"):
            raise UserError(advice % key)
        if key != "name" and config["task"].get(key, value) != value:
            log.warning(advice, key)
