"""What a launcher calls for each job, in this process or in another."""

import logging

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from mrd._core import terminal
from mrd._core.errors import UserError, reason
from mrd.runner import advice, rows, workers
from mrd.runner.sweeps import Origin
from mrd.store import progress, records

log = logging.getLogger("mrd")


def job(settings: DictConfig) -> None:
    terminal.prepare()
    workers.end_with_parent()
    hydra = HydraConfig.get()
    origin = Origin.of(hydra)
    in_sweep = hydra.mode == RunMode.MULTIRUN
    try:
        _carry_out(settings, dict(hydra.runtime.choices), origin, in_sweep)
    except Exception as error:
        if not in_sweep:
            raise
        # Hydra goes on with the other jobs, but reports only the first that failed.
        expected = isinstance(error, advice.EXPECTED)
        cause = advice.explain(error, [*hydra.overrides.task]) if expected else reason(error)
        log.error(
            "Failed: %s\n  %s",
            origin.label,
            cause,
            exc_info=not expected or advice.wants_tracebacks(),
        )
        raise UserError(
            f"{cause}\nThat was the sweep's first failure. Its other jobs went on, and mrd-status "
            "lists them."
        ) from error


def _carry_out(
    settings: DictConfig, choices: dict[str, str], origin: Origin, in_sweep: bool
) -> None:
    # These import torch, which `mrd --help` should not wait for.
    from mrd.runner import configs, execute, plan, staleness

    hydra, label = HydraConfig.get(), origin.label
    if not in_sweep and choices.get("experiment") and hydra.sweeper.get("params"):
        raise UserError(f"experiment={choices['experiment']} is a sweep, so add -m.")
    configs.require_heeded_additions(settings, choices, hydra.overrides.task)
    planned = plan.make(settings, choices)
    outdated = settings.dry_run and staleness.reason(planned)
    state = "outdated" if outdated else progress.state(planned.folder)
    looks_for_data = state != progress.DONE and (settings.dry_run or settings.skip_missing)
    missing = planned.missing if looks_for_data else []
    lack = f"missing from the data folder: {', '.join(missing)}" if missing else ""
    if settings.dry_run:
        log.info("%-12s %s", state, "; ".join(filter(None, [label, outdated, lack])))
        return
    if planned.experiment:
        row = rows.name(settings, choices, hydra.overrides.task, str(hydra.job.config_name))
        records.enrol(planned.outputs, planned.experiment, planned.folder, row)
    if missing:
        log.info("Skipped: %s; %s", label, lack)
        with progress.lock(planned.folder):
            progress.note(planned.folder, label, progress.SKIPPED, lack)
        return
    record = execute.execute(settings, planned, origin)
    if not in_sweep:
        if settings.budget.name == "smoke":
            log.info("budget=smoke only checks that a task runs, on generated data.")
        for kind, pattern in (("Picture", "[!.]*.png"), ("Table", "[!.]*.csv")):
            for path in sorted(record.folder.glob(pattern)):
                log.info("%s: %s", kind, path)
