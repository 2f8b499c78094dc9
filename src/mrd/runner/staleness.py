"""Whether what a run's folder holds still follows from today's data and code."""

import logging
import time
from typing import Any

from mrd.runner.plan import Plan
from mrd.store import files, migrations, progress, records, user_code

log = logging.getLogger(__name__)


def basis(plan: Plan) -> dict[str, Any]:
    """The data and the code that an unfinished run's checkpoints rest on."""
    data = {path.name: checksum for path, checksum in plan.sources.items()}
    return {"data": data, "revisions": plan.revisions, "code": plan.code_fingerprints()}


def reason(plan: Plan) -> str | None:
    """Why the folder's content is out of date. A source that is absent today proves nothing."""
    if record := records.read(plan.folder):
        stored, then, read = records.RESULT, record.provenance, record.provenance["data"]
        replaced = [p.name for p, now in plan.sources.items() if read and now not in read.values()]
        replaced += [
            name
            for name, place in then["places"].items()
            if (plan.data / place).exists() and files.checksum(plan.data / place) != read[name]
        ]
    else:
        stored, then = progress.NOTE, dict(progress.read_note(plan.folder).basis)
        if not then or not (plan.folder / records.CHECKPOINTS).exists():
            return None
        read = {} if plan.missing else then.get("data", {})
        replaced = [
            name for name, checksum in read.items() if checksum not in plan.sources.values()
        ]
    if replaced:
        return f"the source {replaced[0]} is not the one that it read"
    changed = [
        name for name, now in plan.revisions.items() if then["revisions"].get(name, 0) != now
    ]
    fingerprints = plan.code_fingerprints().items()
    changed += [name for name, now in fingerprints if then["code"].get(name, now) != now]
    if changed:
        return f"the code of {' and '.join(dict.fromkeys(changed))} has changed"
    code = (path for part in plan.users_code.values() for path in user_code.sources_of(part))
    return migrations.objection(plan.folder / stored, plan.built, code)


def set_aside(plan: Plan, why: str) -> None:
    """The caller holds the run's lock."""
    kept = plan.outputs / "outdated" / f"{plan.folder.name}-{time.time_ns()}"
    kept.mkdir(parents=True)
    # In this order, a kill half-way leaves nothing that passes for finished or for up to date.
    order = {records.RESULT: -1, progress.NOTE: 1}
    for path in sorted(plan.folder.glob("[!.]*"), key=lambda path: order.get(path.name, 0)):
        path.rename(kept / path.name)
    log.warning("The earlier run is out of date, as %s. It is kept in %s", why, kept)
