"""How the user asked for a job, and from that, what its run is called in W&B."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hydra.types import RunMode

from mrd.runner import quoting, rows
from mrd.runner.quoting import key_of

# These say where and how a sweep runs, so repeating it with others is still that sweep.
_INCIDENTAL = re.compile(r"(paths|wandb)\.|(threads|device|checkpoint_seconds|skip_missing|rerun)$")


class Origin(NamedTuple):
    """How the user asked for a job."""

    overrides: Sequence[str]
    swept: Sequence[str]  # the keys of those that differ from job to job
    in_sweep: bool = False

    @classmethod
    def of(cls, hydra: Any) -> "Origin":
        overrides = [*hydra.overrides.task]
        if hydra.mode == RunMode.MULTIRUN:
            typed = os.environ.get(rows.SWEPT, "").split()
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
        return " ".join(one for one in self.overrides if key_of(one) in self.swept) or self.label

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
