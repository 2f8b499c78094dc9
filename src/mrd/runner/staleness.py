"""Whether what a run's folder holds still follows from today's data and code."""

import logging
import time
from typing import Any

import mrd
from mrd.datasets import misread
from mrd.runner.plan import Plan
from mrd.store import files, progress, records, revisions

log = logging.getLogger(__name__)


def basis(plan: Plan) -> dict[str, Any]:
    """What an unfinished run's checkpoints rest on, beyond its name."""
    data = {path.name: checksum for path, checksum in plan.sources.items()}
    return {"data": data, "revisions": plan.revisions, "version": mrd.__version__}


def reason(plan: Plan) -> str | None:
    """Why the folder's content is out of date. A source that is absent today proves nothing."""
    if record := records.read(plan.folder):
        then, read = record.provenance, record.provenance["data"]
        replaced = [p.name for p, now in plan.sources.items() if read and now not in read.values()]
        replaced += [
            name
            for name, place in then.get("places", {}).items()
            if (plan.data / place).exists() and files.checksum(plan.data / place) != read[name]
        ]
    else:
        then = dict(progress.read_note(plan.folder).basis)
        if not (plan.folder / records.CHECKPOINTS).exists():
            return None
        read = {} if plan.missing else then.get("data", {})
        replaced = [
            name for name, checksum in read.items() if checksum not in plan.sources.values()
        ]
    if replaced:
        return f"the source {replaced[0]} is not the one that it read"
    if revised := revisions.changed(then.get("revisions", {}), plan.revisions):
        return f"the code of {revised[0]} has changed"
    if then.get("version", "0.1.0") == "0.1.0" and (what := misread.what(plan.built["dataset"])):
        return f"version 0.1.0 read {what} in another way"
    return None


def set_aside(plan: Plan, why: str) -> None:
    """The caller holds the run's lock."""
    kept = plan.outputs / "outdated" / f"{plan.folder.name}-{time.time_ns()}"
    kept.mkdir(parents=True)
    # In this order, a kill half-way leaves nothing that passes for finished or for up to date.
    order = {records.RESULT: -1, progress.NOTE: 1}
    for path in sorted(plan.folder.glob("[!.]*"), key=lambda path: order.get(path.name, 0)):
        path.rename(kept / path.name)
    log.warning("The earlier run is out of date, as %s. It is kept in %s", why, kept)
