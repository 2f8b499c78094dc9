"""Adding finished runs to an experiment's published records."""

import shutil
from pathlib import Path

from mrd._core.errors import UserError
from mrd.store import files, identity, records
from mrd.store.records import Record

DRAWN = {"toy": records.SAMPLES, "gan": records.GRID}  # by task, what its figure shows


def add(path: Path, runs: list[Record], *, replace: bool = False) -> None:
    """A run takes the place of the same run, or with `replace` of all the runs at its budget."""
    before = {_key(run): run for run in records.read_bundle(path)} if path.exists() else {}
    new = [run for run in runs if run[1:] != before.get(_key(run), [None])[1:]]
    if unclean := [run for run in new if not _is_clean(run)]:
        raise UserError(
            f"Nothing was published: {len(unclean)} runs come from a dirty tree or from no commit, "
            f"such as {unclean[0].folder}. Commit, delete their folders and run them again."
        )
    budgets = {run.config["budget"]["name"] for run in runs if replace}
    after = {
        name: run for name, run in before.items() if run.config["budget"]["name"] not in budgets
    }
    after |= {_key(run): run for run in runs}
    first_seed = min(run.config["seed"] for run in after.values())  # the one that figures show
    for run in runs:
        name = DRAWN.get(run.config["names"]["task"])
        if name and run.config["seed"] == first_seed and (run.folder / name).exists():
            kept = path.with_suffix("") / run.folder.name / name
            files.write_bytes(kept, (run.folder / name).read_bytes())
    # The first record's budget is the tables' main one, so budgets keep their order.
    order = [run.config["budget"]["name"] for run in (*before.values(), *runs)]
    records.write_bundle(
        path, sorted(after.values(), key=lambda run: order.index(run.config["budget"]["name"]))
    )
    folders = [{run.folder.name for run in side.values()} for side in (before, after)]
    for name in folders[0] - folders[1]:
        shutil.rmtree(path.with_suffix("") / name, ignore_errors=True)


def _key(run: Record) -> str:
    return identity.digest(run.identity)


def _is_clean(run: Record) -> bool:
    commit = run.provenance.get("commit")
    return bool(commit) and not str(commit).endswith("-dirty")
