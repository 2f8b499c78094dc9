"""A sweep as a whole: its size before it starts, and what its runs are called in W&B."""

import hashlib
import logging
import math
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from mrd.runner import quoting, rows
from mrd.runner.quoting import key_of

log = logging.getLogger(__name__)

# These say where and how a sweep runs, so repeating it with others is still that sweep.
_INCIDENTAL = re.compile(r"(paths|wandb)\.|(threads|device|checkpoint_seconds|skip_missing)$")
_SETS_THE_WORK = {"experiment", "budget", "task", "task.steps", "task.weights"}


class Origin(NamedTuple):
    """How the user asked for a job."""

    overrides: Sequence[str]
    swept: Sequence[str]  # the keys of those that differ from job to job

    @classmethod
    def of(cls, hydra: Any) -> "Origin":
        overrides = [*hydra.overrides.task]
        if hydra.mode == RunMode.MULTIRUN:
            typed = os.environ.get(rows.SWEPT, "").split()
            return cls(overrides, [*dict.fromkeys([*quoting.swept(_filed(hydra)), *typed])])
        # A W&B agent starts each of its jobs alone, with the options that it chose.
        is_an_agents = bool(os.environ.get("WANDB_SWEEP_ID"))
        keys = (key for key in map(key_of, overrides) if re.match(r"(task|distance)[./]", key))
        return cls(overrides, [*keys] if is_an_agents else [])

    @property
    def label(self) -> str:
        return " ".join(self.overrides)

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


def _filed(hydra: Any) -> list[str]:
    """The options that an experiment's file sweeps."""
    return [f"{key}={value}" for key, value in (hydra.sweeper.get("params") or {}).items()]


class Announcement(Callback):
    """States what a sweep will cost, while there is still time to stop it."""

    def on_multirun_start(self, config: DictConfig, **unused: Any) -> None:
        hydra = config.hydra
        if config.dry_run or not hydra.sweeper._target_.endswith("BasicSweeper"):
            return
        parsed = OverridesParser.create().parse_overrides([*_filed(hydra), *hydra.overrides.task])
        # As in Hydra's sweeper, an option on the command line takes the place of the file's.
        sizes = {
            one.get_key_element(): len([*one.sweep_iterator()]) if one.is_discrete_sweep() else 1
            for one in parsed
        }
        if (runs := math.prod(sizes.values())) < 2:
            return
        is_uniform = _SETS_THE_WORK.isdisjoint(key_of(key) for key in sizes if sizes[key] > 1)
        work = _work(config, runs) if is_uniform else ""
        log.info("This sweep has %s runs%s. Finished ones are skipped.", f"{runs:,}", work)


def _work(config: DictConfig, runs: int) -> str:
    text = f" at budget={config.budget.name}"
    if isinstance(steps := OmegaConf.select(config, "task.steps"), int):
        each = config.get("trains_for_each")
        trainings = runs * len(each) if OmegaConf.is_list(each) else runs
        text += f", with {'up to ' if trainings > runs else ''}{trainings:,} trainings"
        text += f" of {steps:,} steps"
    return text + (", meant for a GPU" if OmegaConf.select(config, "needs.gpus") else "")
