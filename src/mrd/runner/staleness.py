"""Whether what a run's folder holds still follows from today's data and code."""

import logging
import time
from typing import Any

from mrd._core.options import our_bases
from mrd.runner.plan import Plan
from mrd.store import files, identity, migrations, progress, records, user_code
from mrd.store.records import Record

log = logging.getLogger(__name__)


def current_record(plan: Plan) -> Record | None:
    """The run's record, if it is finished and up to date."""
    return None if reason(plan) else records.read(plan.folder)


def revisions(plan: Plan) -> dict[str, int]:
    """Those of its parts that are ours, and of the parts of ours that a user's own extend."""
    bases = (our_bases(identity.locate(target)) for target in plan.users_targets)
    extended = {base.__name__: identity.revision_of(base) for each in bases for base in each}
    listed = {name: revision for name, revision in extended.items() if identity.is_listed(name)}
    return listed | _our_revisions(plan)


def basis(plan: Plan) -> dict[str, Any]:
    """The data and the code that an unfinished run's checkpoints rest on."""
    data = {path.name: checksum for path, checksum in plan.sources().items()}
    return {"data": data, "revisions": revisions(plan), "code": plan.code_fingerprints()}


def reason(plan: Plan) -> str | None:
    """Why the folder's content is out of date. A source that is absent today proves nothing."""
    stored = plan.folder / records.RESULT
    if not stored.exists():
        stored = plan.folder / progress.NOTE
        if not stored.exists() or not (plan.folder / records.CHECKPOINTS).exists():
            return None
    if stored.stat().st_mtime < plan.not_before:
        return "rerun= asks for it again"
    if record := records.read(plan.folder):
        then, replaced = record.provenance, _replaced_sources(plan, record)
    elif then := dict(progress.read_note(plan.folder).basis):
        read, today = {} if plan.missing else then.get("data", {}), plan.sources().values()
        replaced = [name for name, checksum in read.items() if checksum not in today]
    else:
        return None
    if replaced:
        return f"the source {replaced[0]} is not the one that it read"
    if changed := _changed_code(plan, then):
        return f"the code of {' and '.join(dict.fromkeys(changed))} has changed"
    code = (path for target in plan.users_targets for path in user_code.sources_of(target))
    return migrations.objection(stored, plan.built, code)


def _replaced_sources(plan: Plan, record: Record) -> list[str]:
    read, today = record.provenance["data"], plan.sources()
    # A new file matters only if one that the run read is gone, as when a full data set replaces a
    # sample of it.
    is_displaced = any(checksum not in today.values() for checksum in read.values())
    replaced = [
        path.name for path, now in today.items() if is_displaced and now not in read.values()
    ]
    return replaced + [
        name
        for name, place in record.provenance["places"].items()
        if (plan.data / place).exists() and files.checksum(plan.data / place) != read[name]
    ]


def _our_revisions(plan: Plan) -> dict[str, int]:
    revisions, task = {}, plan.config["task"]
    for target in filter(identity.is_ours, plan.targets):
        name, part = identity.name_of(target), identity.for_planning(target)
        revisions[name] = part.revision
        for option, revision in part.option_revisions.items():
            if task.get("method") == option or task.get(option) is True:
                revisions[f"{name}.{option}"] = revision
    return revisions


def _changed_code(plan: Plan, then: dict[str, Any]) -> list[str]:
    stored = then["revisions"]
    today = {
        name: identity.from_listing(name).revision for name in filter(identity.is_listed, stored)
    }
    today |= _our_revisions(plan)
    # Up to 0.3.0, a user's part had a revision of its own, which summed those of its bases.
    today |= {
        target: identity.from_code(target).revision
        for target in plan.users_targets
        if target in stored
    }
    changed = [name for name, now in today.items() if stored.get(name, 0) != now]
    fingerprints = plan.code_fingerprints().items()
    return changed + [name for name, now in fingerprints if then["code"].get(name, now) != now]


def set_aside(plan: Plan, why: str) -> None:
    """The caller holds the run's lock."""
    kept = plan.outputs / "outdated" / f"{plan.folder.name}-{time.time_ns()}"
    kept.mkdir(parents=True)
    # In this order, a kill half-way leaves nothing that passes for finished or for up to date.
    order = {records.RESULT: -1, progress.NOTE: 1}
    for path in sorted(plan.folder.glob("[!.]*"), key=lambda path: order.get(path.name, 0)):
        path.rename(kept / path.name)
    log.info("The earlier run is out of date, as %s. It is kept in %s", why, kept)
