"""What a launcher calls for each job, in this process or in another."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from mrd._core import terminal
from mrd._core.errors import UserError, reason
from mrd.runner import advice, preview, searches, staleness, tracking, workers
from mrd.runner.origin import Origin, is_an_agents_trial, row_name
from mrd.runner.request import Request
from mrd.store import progress, records
from mrd.store.records import Record

log = logging.getLogger("mrd")


def job(settings: DictConfig) -> float | list[float] | None:
    """Returns the job's objective, for a sweeper that searches."""
    terminal.prepare()
    workers.end_with_parent()
    hydra = HydraConfig.get()
    with reporting_failure(origin := Origin.of(hydra)):
        request = Request.of(settings, hydra, origin)
        record = None
        if settings.download_only:
            preview.download([request])
        elif settings.dry_run:
            preview.show([request])
        else:
            record = carry_out(request)
        return searches.objective(request, record)


@contextmanager
def reporting_failure(origin: Origin) -> Iterator[None]:
    """A sweep goes on after a failure, so each is printed when it happens."""
    try:
        yield
    except Exception as error:
        if not origin.in_sweep:
            raise
        is_expected = isinstance(error, advice.EXPECTED)
        cause = advice.explain(error, [*origin.overrides]) if is_expected else reason(error)
        with_traceback = not is_expected or advice.wants_tracebacks()
        log.error("Failed: %s\n  %s", origin.label, cause, exc_info=with_traceback)
        raise UserError(cause) from error


def carry_out(request: Request) -> Record | None:
    """Runs the job unless it is finished and up to date. A job that is skipped has no record."""
    settings, hydra, origin, plan = request
    if plan.experiment:
        choices, config_name = dict(hydra.runtime.choices), str(hydra.job.config_name)
        row = row_name(settings, choices, origin.overrides, config_name)
        records.enrol(plan.outputs, plan.experiment, plan.folder, row)
    record, is_new = staleness.current_record(plan), False
    if record is None and request.is_skipped:
        lack = f"missing from the data folder: {', '.join(plan.missing)}"
        log.info("Skipped: %s; %s", origin.label, lack)
        with progress.lock(plan.folder):
            progress.note(plan.folder, origin.label, progress.SKIPPED, lack)
        return None
    if record is None:
        from mrd.runner import execute  # Only a job with work to do waits for PyTorch.

        record, is_new = execute.execute(settings, plan, origin)
    if not is_new and is_an_agents_trial():  # The agent knows a trial only by its W&B run.
        with tracking.mirror_of(settings, plan, origin) as mirror:
            mirror.summarise(record, tuple(sorted(record.folder.glob("[!.]*.png"))))
    _report(request, record, is_new)
    _require_expected_scores(settings, record)
    return record


def _report(request: Request, record: Record, is_new: bool) -> None:
    scores = ", ".join(  # A task lists its main metrics first.
        f"{name} {value if isinstance(value, int) else format(value, '.4g')}"
        for name, value in list(record.metrics.items())[:3]
    )
    when = f" in {record.seconds:.1f} s" if is_new else ", finished earlier"
    log.info("%s%s: %s", scores, when, record.folder)
    if not request.origin.in_sweep:
        if request.settings.budget.name == "smoke":
            log.info("budget=smoke only checks that a task runs, on generated data.")
        for kind, pattern in (("Picture", "[!.]*.png"), ("Table", "[!.]*.csv")):
            for path in sorted(record.folder.glob(pattern)):
                log.info("%s: %s", kind, path)


def _require_expected_scores(settings: DictConfig, record: Record) -> None:
    for name, (lowest, highest) in settings.expect.items():
        if not lowest <= (score := searches.metric(record, name)) <= highest:
            raise UserError(
                f"It did not learn: {name} is {score:.3g}, and should lie from {lowest:g} to "
                f"{highest:g}. Check the distance's sign and its gradient."
            )
