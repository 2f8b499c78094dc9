"""What a job is, where it goes and what data it lacks, before anything runs."""

import re
import time
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from omegaconf import DictConfig

from mrd._core.errors import UserError
from mrd._core.options import expanded
from mrd.datasets import needs
from mrd.datasets.needs import STAND_INS, Need
from mrd.runner import configs
from mrd.store import files, identity, migrations, user_code
from mrd.store.identity import Settings
from mrd.store.snapshot import Snapshot


class Plan(NamedTuple):
    config: Settings  # The settings that affect the result, as the user gave them.
    identity: Settings  # The same in their canonical form.
    built: Settings  # What is built: the config, with any generated data in the data set's place.
    experiment: str | None
    data: Path
    outputs: Path
    folder: Path
    snapshot: Snapshot
    needs: list[Need]  # The published files and pretrained models that it will read.
    is_private: bool  # Whether it may read anything but the public and generated data sets.
    not_before: float  # What was finished or cached before this time is made again.

    @property
    def targets(self) -> list[str]:
        return [*dict.fromkeys(part["_target_"] for part in identity.parts(self.built))]

    @property
    def users_targets(self) -> list[str]:
        return [target for target in self.targets if not identity.is_ours(target)]

    @property
    def missing(self) -> list[str]:
        """The places in the data folder that it needs, and that are empty."""
        return sorted(need.name for need in self.needs if not need.path and not need.is_on_the_hub)

    def sources(self) -> dict[Path, str]:
        """The files that are there, with their checksums. A model on the Hub counts by its name."""
        paths = (need.path for need in self.needs if not need.is_on_the_hub)
        # Another job's download may replace a source by its equal, so only the content counts.
        return {path: self.snapshot.add(path, by_time=False) for path in paths if path}

    def code_fingerprints(self) -> dict[str, str | None]:
        return {target: user_code.fingerprint(target) for target in self.users_targets}


def make(settings: DictConfig, choices: dict[str, str]) -> Plan:
    """Plans one job. `choices` maps each config group to the option chosen from it."""
    config = configs.of_run(settings, choices)
    built, data_name = _with_stand_ins(config, settings.dataset.kind)
    for target in (part["_target_"] for part in identity.parts(built)):
        if not find_spec(target.partition(".")[0]):
            raise identity.not_found(target)
    data, outputs = (expanded(str(settings.paths[key])).absolute() for key in ("data", "outputs"))
    experiment = None if settings.experiment_name is None else str(settings.experiment_name)
    if experiment is not None and not re.fullmatch(r"\w[\w.-]*", experiment):
        raise UserError("experiment_name names a folder, so use only letters, digits, - and _.")
    files.mark_as_outputs(outputs)  # This comes first, as the outputs may lie in an input folder.
    snapshot = Snapshot()

    def checksum(path: str, setting: str) -> str:
        if not expanded(path).exists():
            raise UserError(f"There is nothing at {expanded(path).absolute()}. Check {setting}.")
        return snapshot.add(expanded(path))

    by_content = identity.with_checksums(config, checksum)
    has_own_inputs = bool(snapshot.paths())
    canonical = identity.canonical(by_content, identity.for_planning)
    folder = _folder(outputs, canonical, data_name)
    if not folder.exists():
        folder = migrations.earlier_folder(folder.parent, by_content) or folder
    needed = needs.of(built, data)
    is_private = has_own_inputs or _has_own_readers(config)
    is_private |= any(need.is_users for need in needed)
    places = experiment, data, outputs, folder
    return Plan(config, canonical, built, *places, snapshot, needed, is_private, _rerun(settings))


def _rerun(settings: DictConfig) -> float:
    """The command writes its own time for rerun=true, so that all its jobs agree on one."""
    if isinstance(rerun := settings.rerun, bool):
        return time.time() if rerun else 0.0
    try:
        return datetime.fromisoformat(rerun).timestamp()
    except (TypeError, ValueError) as error:
        raise UserError(f"rerun must be true, false or a date and time, not {rerun!r}.") from error


def _folder(outputs: Path, canonical: Settings, data_name: str) -> Path:
    names = canonical["names"]["task"], data_name, canonical["names"]["distance"]
    task, dataset, distance = (re.sub(r"\W", "_", name) for name in names)
    name = f"{dataset}-{distance}-seed{canonical['seed']}-{identity.digest(canonical)}"
    return outputs / "runs" / task / name


def _has_own_readers(config: Settings) -> bool:
    """What a user's own task or data set reads is not known, so it is taken to be theirs."""
    parts = identity.parts([config["task"], config["dataset"]])
    return not all(identity.is_ours(part["_target_"]) for part in parts)


def _with_stand_ins(config: Settings, kind: str) -> tuple[Settings, str]:
    """The settings to build, and the name of the data set that they read."""
    if config["task"].get("generated") is not True or kind not in STAND_INS:
        return config, config["names"]["dataset"]
    name, targets = STAND_INS[kind]
    readers = {key: {"_target_": target, "_partial_": True} for key, target in targets.items()}
    task = {key: readers.get(key, value) for key, value in config["task"].items()}
    return config | {"task": task, "dataset": readers["dataset"]}, name
