"""How the user asked for a job, and from that, what its row and its run in W&B are called.

A row's file states its name in `row_name`. Any other run takes its task's `usual_row`. In both,
<distance> stands for the distance's name. Options that the command line changes follow the name,
so that two variants of a method never displace each other.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hydra import compose
from hydra.types import RunMode
from omegaconf import DictConfig

from mrd.runner import quoting
from mrd.runner.quoting import key_of

# These say where and how a sweep runs, so repeating it with others is still that sweep.
_INCIDENTAL = re.compile(r"(paths|wandb)\.|(threads|device|checkpoint_seconds|skip_missing|rerun)$")
# Each job sees only its own value of an option, so the command lists the swept options here.
SWEPT = "MRD_SWEPT_OPTIONS"

_CHANGE = re.compile(r"\+*(task|distance|tuned)(?:[./](.+)|=\{(.+)\})")


class Origin(NamedTuple):
    """How the user asked for a job."""

    overrides: Sequence[str]
    swept: Sequence[str]  # the keys of those that differ from job to job
    in_sweep: bool = False

    @classmethod
    def of(cls, hydra: Any) -> "Origin":
        overrides = [*hydra.overrides.task]
        if hydra.mode == RunMode.MULTIRUN:
            typed = os.environ.get(SWEPT, "").split()
            listed = quoting.swept(filed(hydra.sweeper.get("params")))
            return cls(overrides, [*dict.fromkeys([*listed, *typed])], in_sweep=True)
        # A W&B agent starts each of its jobs alone, with the options that it chose.
        keys = (key for key in map(key_of, overrides) if re.match(r"(task|distance)[./]", key))
        return cls(overrides, [*keys] if is_an_agents_trial() else [])

    @property
    def label(self) -> str:
        return " ".join(self.overrides)

    @property
    def varied(self) -> str:
        """What tells it from the sweep's other jobs."""
        return (
            " ".join(override for override in self.overrides if key_of(override) in self.swept)
            or self.label
        )

    def run_name(self, folder: str) -> str:
        """What the sweep varied, unless the folder's name has it, and then that name."""
        said = {*folder.split("-")}
        varied = (
            override.lstrip("+")
            for override in self.overrides
            if (key := key_of(override)) in self.swept and key != "seed"
            if key not in ("dataset", "distance") or override.partition("=")[2] not in said
        )
        return " ".join([*varied, folder])

    def group(self, task: str) -> str | None:
        """A name for a sweep that has none. Resuming it, or adding values, keeps the name."""
        if not self.swept:
            return None
        fixed = sorted(
            override
            for override in self.overrides
            if key_of(override) not in self.swept and not _INCIDENTAL.match(key_of(override))
        )
        digest = hashlib.sha256(repr([fixed, sorted(self.swept)]).encode()).hexdigest()[:6]
        subject = "tasks" if "task" in self.swept else task
        return f"{subject} by {', '.join(sorted(self.swept))}"[:100] + f" {digest}"


def is_an_agents_trial() -> bool:
    return bool(os.environ.get("WANDB_SWEEP_ID"))


def filed(params: Mapping[str, Any] | None) -> list[str]:
    """The options that an experiment's file sweeps."""
    return [f"{key}={value}" for key, value in (params or {}).items()]


def row_name(
    settings: DictConfig, choices: dict[str, str], overrides: Sequence[str], config_name: str
) -> str:
    keys = [*map(key_of, overrides)]
    stated = settings.get("row_name")
    if stated is None:
        if settings.get("usual_row", "") is None:  # The task's table has no row for a run.
            return ""
        implied = settings.get("usual_row_shows", [])
        said = (change for _, key, change in _changes(overrides) if key not in implied)
        return ", ".join([_usual(settings, choices), *said])
    row = str(stated).replace("<distance>", _distance(settings, choices))
    if "row_name" in keys:
        return row
    is_swapped = False
    if "distance" in keys and any(group.startswith("row/") for group in choices):
        others = [
            override
            for override in overrides
            if override.startswith("+row/") or _is_choice(override)
        ]
        as_filed = compose(config_name, others, return_hydra_config=True)
        filed = dict(as_filed.hydra.runtime.choices)
        if is_swapped := filed["distance"] != choices["distance"]:
            then, now = _usual(as_filed, filed), _usual(settings, choices)
            row = row.replace(then, now) if then in row else f"{row}, {choices['distance']}"
    # One change to the task for a whole table, such as more steps, leaves the rows their names.
    swept = os.environ.get(SWEPT, "").split()
    said = (
        change
        for group, key, change in _changes(overrides)
        if is_swapped or group == "distance" or key in swept
    )
    return ", ".join([row, *said])


def _is_choice(override: str) -> bool:
    return bool(re.fullmatch(r"\+?(experiment|task|dataset|vectors|budget)=[\w/-]+", override))


def _usual(settings: DictConfig, choices: dict[str, str]) -> str:
    pattern = str(settings.get("usual_row", "<distance>"))
    return pattern.replace("<distance>", _distance(settings, choices))


def _distance(settings: DictConfig, choices: dict[str, str]) -> str:
    """MRD for distance=mrd, and the option's own name where that is not the class's."""
    if not settings.distance:
        return "Source only"
    target, option = settings.distance._target_, choices["distance"]
    return target.removeprefix("mrd.") if target.lower() == f"mrd.{option}" else option


def _changes(overrides: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """For task.tau=20, the group "task", the key "task.tau" and the text "tau=20"."""
    for override in overrides:
        if match := _CHANGE.match(override):
            yield match[1], key_of(override), match[2] or match[3].replace(":", "=")
