"""What a job is, where it goes and what data it lacks, before anything runs."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import DictConfig

from mrd._core.errors import UserError
from mrd._core.paths import expanded
from mrd.datasets import sources
from mrd.datasets.stand_ins import STAND_INS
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
    sources: dict[Path, str]  # The files in the data folder that it will read, with checksums.
    missing: list[str]  # Those that are not there, some of which it would download.
    revisions: dict[str, int]  # By each part's name.
    users_code: dict[str, Any]  # The parts that are the user's own, by their `_target_`.
    is_private: bool  # Whether it may read anything but the public and generated data sets.

    def code_fingerprints(self) -> dict[str, str | None]:
        return {target: user_code.fingerprint(code) for target, code in self.users_code.items()}


def make(settings: DictConfig, choices: dict[str, str]) -> Plan:
    """Plans one job. `choices` maps each config group to the option chosen from it."""
    config = configs.of_run(settings, choices)
    built, data_name = _with_stand_ins(config, settings.dataset.kind)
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
    canonical = identity.canonical(by_content)
    folder = _folder(outputs, canonical, data_name)
    if not folder.exists():
        folder = migrations.earlier_folder(folder.parent, by_content) or folder
    code = {part["_target_"]: identity.locate(part["_target_"]) for part in identity.parts(built)}
    needed = [
        path
        for part in identity.parts(built)
        for path in sources.look_for(code[part["_target_"]], data, part)
    ]
    # Another job's download may replace a source by its equal, so only the content counts.
    present = {path: snapshot.add(path, by_time=False) for path in needed if path.exists()}
    return Plan(
        config=config,
        identity=canonical,
        built=built,
        experiment=experiment,
        data=data,
        outputs=outputs,
        folder=folder,
        snapshot=snapshot,
        sources=present,
        missing=sorted(str(path.relative_to(data)) for path in needed if path not in present),
        revisions={identity.name_of(target): identity.revision_of(code[target]) for target in code},
        users_code={target: code[target] for target in code if not identity.is_ours(target)},
        is_private=has_own_inputs or _names_a_source(built, needed) or _has_own_readers(config),
    )


def _folder(outputs: Path, canonical: Settings, data_name: str) -> Path:
    names = canonical["names"]["task"], data_name, canonical["names"]["distance"]
    task, dataset, distance = (re.sub(r"\W", "_", name) for name in names)
    name = f"{dataset}-{distance}-seed{canonical['seed']}-{identity.digest(canonical)}"
    return outputs / "runs" / task / name


def _names_a_source(built: Settings, needed: list[Path]) -> bool:
    """Whether a setting is the path of one of these sources, as for the user's own encoder."""
    values = (value for part in identity.parts(built) for value in part.values())
    return any(isinstance(value, str) and expanded(value).resolve() in needed for value in values)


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
