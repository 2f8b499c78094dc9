"""What jobs lack and what they will cost, before any runs: dry_run=true and download_only=true."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import resources
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from mrd._core.errors import UserError
from mrd.datasets import needs
from mrd.datasets.needs import Need
from mrd.runner.request import Request
from mrd.store import progress, records
from mrd.store.identity import Settings
from mrd.store.records import Record

log = logging.getLogger(__name__)
# Runs that differ only in these count as alike, as their time is scaled by their steps.
_SCALED = {"seed", "task.steps", "task.weights", "budget.name"}
_WITHOUT_TRAINING = ("self_training", "linear", "subspace", "transport")  # of adaptation's methods


def size(requests: Sequence[Request]) -> str:
    """As in "90 runs at budget=paper, with 378 trainings of 10,000 steps, meant for a GPU"."""
    budgets = dict.fromkeys(request.settings.budget.name for request in requests)
    text = f"{_counted(len(requests), 'run')} at budget={' or '.join(budgets)}"
    loads = [work(request.plan.config) for request in requests]
    if steps := sorted({steps for trainings, steps in loads if trainings}):
        span = " to ".join(dict.fromkeys(f"{count:,}" for count in (steps[0], steps[-1])))
        text += f", with {_counted(sum(count for count, _ in loads), 'training')} of {span} steps"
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
        if names := [
            need.name for need in _missing(waiting) if need.is_on_the_hub == is_on_the_hub
        ]:
            log.info("Missing from %s: %s.", folder, ", ".join(names))
    if _missing(waiting):
        log.info("download_only=true, in place of dry_run=true, fetches them.")
    log.info("%s", forecast(waiting))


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


class Timed(NamedTuple):
    settings: frozenset[tuple[str, str]]
    seconds: float  # for each step, if it trains
    steps: int
    budget: str
    is_users: bool
    device: str


def work(config: Settings) -> tuple[int, int]:
    """A run's number of trainings, and the steps of each."""
    task = config["task"]
    if not isinstance(task.get("steps"), int) or task.get("method") in _WITHOUT_TRAINING:
        return 0, 0
    has_search = isinstance(task.get("weights"), list) and config["distance"] is not None
    return len(task["weights"]) if has_search else 1, task["steps"]


def forecast(requests: Sequence[Request]) -> str:
    known, seconds = _timed(requests), defaultdict[str, list[float]](list)
    for request in requests:
        each, basis = _estimate(request, known[_kind(request.plan.identity)])
        seconds[basis].append(each * _steps(request.plan.config))
    if not (total := sum(map(sum, seconds.values()))):
        return "No finished run is like these, so there is no estimate of their time."
    lines = (
        f"  {_hours(sum(times)) if sum(times) else 'Unknown'} for {len(times):,}, {basis}."
        for basis, times in seconds.items()
    )
    return "\n".join([f"About {_hours(total)}, one job at a time and without downloads.", *lines])


def _estimate(request: Request, known: Sequence[Timed]) -> tuple[float, str]:
    """The seconds for a step, and what that rests on."""
    config, pace = request.plan.config, request.settings.get("pace")
    # A much shorter run spent most of its time on starting and on scoring.
    known = [run for run in known if 4 * run.steps >= work(config)[1]]
    if pace:  # No run that we published is near this budget's size.
        known = [run for run in known if run.budget == config["budget"]["name"]]
    if not known and pace:
        seconds = pace.step_seconds.get(config["names"]["dataset"], pace.step_seconds.usual)
        return (
            seconds,
            f"at {seconds:g} s a step, as this budget's own settings take on {pace.measured_on}",
        )
    if not known:
        return 0, "as no finished run is like them"
    wanted = _compared(request.plan.identity)
    ranks = [(len(wanted ^ run.settings), not run.is_users) for run in known]
    differences, is_published = best = min(ranks)
    alike = [run for run, rank in zip(known, ranks, strict=True) if rank == best]
    runs = "the published runs" if is_published else "your runs"
    devices = " or ".join(sorted({run.device for run in alike}))
    basis = f"by {runs} of the {'nearest' if differences else 'same'} settings, on {devices}"
    if any(name == "distance._target_" for name, _ in wanted - alike[0].settings):
        basis += ". They had another distance, whose cost may be far from this one's"
    return fmean(run.seconds for run in alike), basis


def _timed(requests: Sequence[Request]) -> dict[str, list[Timed]]:
    """The finished runs of these jobs' tasks and data sets, by `_kind`."""
    kinds = {_kind(request.plan.identity) for request in requests}
    names = {request.plan.config["names"]["task"] for request in requests}
    runs = [(run, False) for run in _published(names)]
    for folder in records.folders(requests[0].plan.outputs, None):
        with suppress(UserError):  # A damaged record tells nothing.
            run = records.read(folder) if folder.parent.name in names else None
            runs += [(run, True)] if run else []
    timed = defaultdict[str, list[Timed]](list)
    for run, is_users in runs:
        if (kind := _kind(run.identity)) in kinds:
            hardware, budget = run.provenance["hardware"], run.config["budget"]["name"]
            device = hardware["gpu"] if hardware.get("device") == "cuda" else "a CPU"
            times = run.seconds / _steps(run.config), work(run.config)[1]
            timed[kind].append(Timed(_compared(run.identity), *times, budget, is_users, device))
    return timed


def _published(tasks: set[str]) -> Iterator[Record]:
    for path in Path(str(resources.files("mrd.results"))).glob("*.jsonl"):
        with path.open("rb") as bundle:  # All runs of a bundle have one task.
            task = json.loads(bundle.readline())["config"]["names"]["task"]
        if task in tasks:
            yield from records.read_bundle(path)


def _kind(identity: Settings) -> str:
    """Runs say something of each other's time only if they share their task and their data."""
    task, dataset = identity["task"], identity["dataset"]
    data = "generated" if task.get("generated") else [dataset["_target_"], dataset.get("path")]
    return f"{task['_target_']} {data}"


def _compared(settings: Any, prefix: str = "") -> frozenset[tuple[str, str]]:
    """The settings as pairs of a dotted name and a value."""
    if not isinstance(settings, dict):
        return frozenset([] if prefix in _SCALED else [(prefix, str(settings))])
    inner = (_compared(value, f"{prefix}.{key}".lstrip(".")) for key, value in settings.items())
    return frozenset().union(*inner)


def _steps(config: Settings) -> int:
    trainings, steps = work(config)
    return max(1, trainings * steps)


def _hours(seconds: float) -> str:
    return f"{float(f'{seconds / 3600:.2g}'):,g} hours" if seconds >= 36 else "0.01 hours or less"
