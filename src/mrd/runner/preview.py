"""What jobs lack and what they will cost, before any runs: dry_run=true and download_only=true."""

import logging
from collections import Counter
from collections.abc import Sequence

from mrd._core.errors import UserError
from mrd.datasets import needs
from mrd.datasets.needs import Need
from mrd.runner import forecast
from mrd.runner.request import Request
from mrd.store import progress

log = logging.getLogger(__name__)


def size(requests: Sequence[Request]) -> str:
    """As in "90 runs at budget=paper, with 378 trainings of 10,000 steps, meant for a GPU"."""
    budgets = dict.fromkeys(request.settings.budget.name for request in requests)
    text = f"{_counted(len(requests), 'run')} at budget={' or '.join(budgets)}"
    work = [*map(forecast.work, (request.plan.config for request in requests))]
    if steps := sorted({steps for trainings, steps in work if trainings}):
        span = " to ".join(dict.fromkeys(f"{count:,}" for count in (steps[0], steps[-1])))
        text += f", with {_counted(sum(count for count, _ in work), 'training')} of {span} steps"
    wants_a_gpu = any(request.settings.get("needs", {}).get("gpus") for request in requests)
    return f"{text}{', meant for a GPU' * wants_a_gpu}."


def show(requests: Sequence[Request]) -> None:
    states, waiting = Counter[str](), []
    for request in requests:
        state, why = request.state()
        states[state] += 1
        lacking = [] if state == progress.DONE else _missing([request])
        waiting += [request] * (state not in (progress.DONE, progress.SKIPPED))
        lack = f"missing: {', '.join(sorted(need.name for need in lacking))}" if lacking else ""
        log.info("%-12s %s", state, "; ".join(filter(None, [request.origin.label, why, lack])))
    counts = ", ".join(f"{count:,} {state}" for state, count in states.items())
    log.info("\n%s: %s.", _counted(len(requests), "run"), counts)
    if not waiting:
        return
    log.info("To do: %s", size(waiting))
    for is_on_the_hub, folder in ((False, waiting[0].plan.data), (True, needs.hub_folder())):
        if names := [one.name for one in _missing(waiting) if one.is_on_the_hub == is_on_the_hub]:
            log.info("Missing from %s: %s.", folder, ", ".join(names))
    if _missing(waiting):
        log.info("download_only=true, in place of dry_run=true, fetches them.")
    log.info("%s", forecast.describe(waiting))


def download(requests: Sequence[Request]) -> None:
    """Fetches all that the jobs read. One that fails stops no other."""
    wanted = {need.name: need for request in requests for need in request.plan.needs}
    failures = []
    for need in wanted.values():
        try:
            need.fetch()
        except (ValueError, OSError) as error:
            log.error("%s", error)
            failures.append(need.name)
    if failures:
        raise UserError(f"Still missing: {', '.join(failures)}. The messages above say why.")
    folders = {
        str(needs.hub_folder() if need.is_on_the_hub else request.plan.data): None
        for request in requests
        for need in request.plan.needs
    }
    if folders:
        log.info("All that these runs read is in %s.", " and ".join(folders))
    else:
        log.info("These runs read nothing that can be downloaded.")


def _missing(requests: Sequence[Request]) -> list[Need]:
    by_name = {need.name: need for request in requests for need in request.plan.needs}
    return [need for need in by_name.values() if not need.path]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
