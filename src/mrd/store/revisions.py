"""Telling the results of today's code from those of earlier code."""

import ast
import hashlib
import inspect
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

# When a fix changes the results of a task, a data set, a distance or a kernel, raise its number
# here, under its `_target_`. Its runs and cached distances are then made again. Absent means 0.
REVISIONS: dict[str, int] = {
    "mrd.datasets.cifar10.images": 1,  # scores on the JPEG copy cover every class
    "mrd.datasets.own_points.points": 1,  # copies are merged whatever the order of their rows
    "mrd.datasets.vectors.file": 1,  # scripts without spaces are split into the known words
}

Revisions = Mapping[str, int | str | None]  # by target: our number, or a user's fingerprint


def parts(settings: Any) -> Iterator[dict[str, Any]]:
    """The settings, at any depth, that have a `_target_`."""
    if isinstance(settings, dict):
        yield from [settings] * ("_target_" in settings)
        yield from parts([*settings.values()])
    elif isinstance(settings, list):
        for item in settings:
            yield from parts(item)


def is_ours(name: str) -> bool:
    return name.partition(".")[0] == "mrd"


def of_our_code(config: dict[str, Any]) -> dict[str, int]:
    targets = (part["_target_"] for part in parts(config))
    revised = {target: REVISIONS[target] for target in targets if target in REVISIONS}
    return revised | ({"mrd.WeightedSet": 1} if _counts_pairs_under_weights(config) else {})


def _counts_pairs_under_weights(config: dict[str, Any]) -> bool:
    """Version 0.1.0 took a weight below 1 for part of an observation. Only documents have those."""
    task = config.get("task", {})
    is_weighted = (
        task.get("_target_") == "mrd.tasks.text.TextClustering" and task["weights"] != "none"
    )
    return is_weighted and any(
        part.get("unbiased") or part.get("bandwidth") == "pooled"
        for part in parts(config["distance"])
    )


def changed(then: Revisions, now: Revisions) -> list[str]:
    """A user's code that has no fingerprint on either side counts as unchanged."""
    return [
        target
        for target, revision in now.items()
        if revision is not None and then.get(target, 0 if is_ours(target) else revision) != revision
    ]


@cache
def fingerprint(code: Any) -> str | None:
    """Of a class or function, with all that it names in its own file. Comments do not count."""
    try:
        statements = ast.parse(inspect.getsource(inspect.getmodule(code) or code)).body
        wanted = {code.__qualname__.partition(".")[0]}
    except (AttributeError, OSError, SyntaxError, TypeError):
        return None
    used: list[ast.stmt] = []
    while found := [one for one in statements if one not in used and _defined(one) & wanted]:
        used += found
        wanted |= {node.id for one in found for node in ast.walk(one) if isinstance(node, ast.Name)}
    return hashlib.sha256("\n".join(map(ast.unparse, used)).encode()).hexdigest()[:12]


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return {statement.name}
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}
