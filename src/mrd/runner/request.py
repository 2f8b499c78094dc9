"""One job as Hydra composed it, with its plan. Nothing here imports PyTorch."""

from typing import Any, NamedTuple

from omegaconf import DictConfig

from mrd._core.errors import UserError, as_user_error
from mrd._core.options import check_flag
from mrd.runner import configs, plan, staleness
from mrd.runner.origin import Origin
from mrd.runner.plan import Plan
from mrd.store import progress

OUTDATED = "outdated"


class Request(NamedTuple):
    settings: DictConfig
    hydra: Any  # Hydra's own part of the config
    origin: Origin
    plan: Plan

    @classmethod
    def of(cls, settings: DictConfig, hydra: Any, origin: Origin) -> "Request":
        choices = dict(hydra.runtime.choices)
        if not origin.in_sweep and choices.get("experiment") and hydra.sweeper.get("params"):
            raise UserError(f"experiment={choices['experiment']} is a sweep, so add -m.")
        with as_user_error("Bad setting"):
            for name in ("dry_run", "download_only", "skip_missing", "our_rows"):
                check_flag(settings[name], name)
        configs.require_heeded_additions(settings, choices, origin.overrides)
        return cls(settings, hydra, origin, plan.make(settings, choices))

    def state(self) -> tuple[str, str]:
        """One of `progress.STATES` or else OUTDATED, and for that, why."""
        state = progress.state(self.plan.folder)
        why = state != progress.DAMAGED and staleness.reason(self.plan)
        if (why or state != progress.DONE) and self.is_skipped:
            return progress.SKIPPED, ""
        if why:
            return OUTDATED, why
        return progress.TO_DO if state == progress.SKIPPED else state, ""

    @property
    def is_skipped(self) -> bool:
        """Whether it is to be passed over, unless it is finished."""
        return bool(self.settings.skip_missing and self.plan.missing)
