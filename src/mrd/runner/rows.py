"""The name of a run's row in its experiment's table.

A row's file states its name in `row_name`. Any other run takes its task's `usual_row`. In both,
<distance> stands for the distance's name. Options that the command line changes follow the name,
so that two variants of a method never displace each other.
"""

import os
import re
from collections.abc import Iterator, Sequence

from hydra import compose
from omegaconf import DictConfig

from mrd.runner.quoting import key_of

# Each job sees only its own value of an option, so the command lists the swept options here.
SWEPT = "MRD_SWEPT_OPTIONS"

_CHANGE = re.compile(r"\+*(task|distance|tuned)(?:[./](.+)|=\{(.+)\})")


def name(
    settings: DictConfig, choices: dict[str, str], overrides: Sequence[str], config_name: str
) -> str:
    keys = [*map(key_of, overrides)]
    stated = settings.get("row_name")
    if stated is None:
        if settings.get("usual_row", "") is None:  # The task's table has no row for a run.
            return ""
        implied = settings.get("usual_row_shows", [])
        said = (change for _, key, change in _changes(overrides) if key not in implied)
        return ", ".join([_usual(settings, choices), *said])
    row = str(stated).replace("<distance>", _distance(settings, choices))
    if "row_name" in keys:
        return row
    is_swapped = False
    if "distance" in keys and any(group.startswith("row/") for group in choices):
        others = [one for one in overrides if one.startswith("+row/") or _is_choice(one)]
        as_filed = compose(config_name, others, return_hydra_config=True)
        filed = dict(as_filed.hydra.runtime.choices)
        if is_swapped := filed["distance"] != choices["distance"]:
            then, now = _usual(as_filed, filed), _usual(settings, choices)
            row = row.replace(then, now) if then in row else f"{row}, {choices['distance']}"
    # One change to the task for a whole table, such as more steps, leaves the rows their names.
    swept = os.environ.get(SWEPT, "").split()
    said = (
        change
        for group, key, change in _changes(overrides)
        if is_swapped or group == "distance" or key in swept
    )
    return ", ".join([row, *said])


def _is_choice(override: str) -> bool:
    return bool(re.fullmatch(r"\+?(experiment|task|dataset|vectors|budget)=[\w/-]+", override))


def _usual(settings: DictConfig, choices: dict[str, str]) -> str:
    pattern = str(settings.get("usual_row", "<distance>"))
    return pattern.replace("<distance>", _distance(settings, choices))


def _distance(settings: DictConfig, choices: dict[str, str]) -> str:
    """MRD for distance=mrd, and the option's own name where that is not the class's."""
    if not settings.distance:
        return "Source only"
    target, option = settings.distance._target_, choices["distance"]
    return target.removeprefix("mrd.") if target.lower() == f"mrd.{option}" else option


def _changes(overrides: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """For task.tau=20, the group "task", the key "task.tau" and the text "tau=20"."""
    for override in overrides:
        if match := _CHANGE.match(override):
            yield match[1], key_of(override), match[2] or match[3].replace(":", "=")
