"""From Hydra's config to a run's settings, with a message for each common mistake in a config."""

import inspect
import io
import logging
import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import resources
from typing import Any

from omegaconf import DictConfig, OmegaConf

from mrd._core import options
from mrd._core.errors import UserError, as_user_error
from mrd._core.options import check_count
from mrd.runner import advice
from mrd.store import identity
from mrd.store.identity import Settings

log = logging.getLogger(__name__)

GROUPS = ("task", "dataset", "distance")
# An option that the command line adds must lie in one of these, or something must refer to it.
OPEN_TO_ADDITIONS = (*GROUPS, "tuned", "recipe", "needs", "expect")
_load = OmegaConf.load


def of_run(settings: DictConfig, choices: dict[str, str]) -> Settings:
    """The settings that affect a result. Other groups count only where these refer to them."""
    keys = [*GROUPS, "budget", "seed"]
    if removed := [key for key in keys if key not in settings]:
        raise UserError(f"Every run needs its {removed[0]}, so ~{removed[0]} cannot remove it.")
    _require_matching_groups(settings, choices)
    resolved: Any = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
    config = {key: resolved[key] for key in keys}
    config["names"] = {group: choices[group] for group in GROUPS}
    del config["task"]["reads"], config["dataset"]["kind"]
    with as_user_error("Bad setting"):
        check_count(config["seed"], "seed", least=0)
    check_options(config, identity.for_planning)
    _require_a_heeded_budget(config, choices.get("budget"))
    kernel = (config["distance"] or {}).get("kernel")
    if isinstance(kernel, str):
        raise UserError(f"A kernel is chosen with a slash: distance/kernel={kernel}.")
    if isinstance(kernel, dict) and "_target_" not in kernel:
        raise UserError("distance.kernel needs `_target_`, with an underscore on each side.")
    return config


def _require_matching_groups(settings: DictConfig, choices: dict[str, str]) -> None:
    """This comes before anything is resolved, since a task may refer to its data set's values."""
    needed = {"task": ["_target_", "reads"], "dataset": ["_target_", "kind"]}
    if settings.distance is not None:
        needed["distance"] = ["_target_"]
    for group, keys in needed.items():
        for key in keys:
            if not isinstance(settings[group], DictConfig) or key not in settings[group]:
                raise UserError(
                    f"Every {group} needs `{key}`, and {group}.{key} is not set. Check its "
                    f"spelling in {group}/{choices[group]}.yaml."
                )
    if settings.task.reads != settings.dataset.kind:
        raise UserError(
            f"task={choices['task']} reads {settings.task.reads}, and dataset={choices['dataset']} "
            f"holds {settings.dataset.kind}. Choose another, or leave dataset= out for the task's "
            "default."
        )


def _require_a_heeded_budget(config: Settings, option: str | None) -> None:
    """A budget's file that lacks the header puts its values where no task looks."""
    message = (
        f"budget={option} sets %s inside `budget`, where it has no effect. Start its file with "
        "`# @package _global_`, and write budget: {name: ...} and task: {...}."
    )
    for key, value in config["budget"].items():
        if key in (*GROUPS, "tuned"):
            raise UserError(message % key)
        if key != "name" and config["task"].get(key, value) != value:
            log.warning(message, key)


def check_options(config: Settings, describe: Callable[[str], identity.Part]) -> None:
    """Checks the options of the task and the data set, at any depth, by our code's annotations."""

    def check(settings: Any, place: str) -> None:
        if isinstance(settings, dict):
            rules = describe(settings["_target_"]).rules if "_target_" in settings else {}
            for name, value in settings.items():
                options.check(value, rules.get(name), f"{place}.{name}")
                check(value, f"{place}.{name}")

    with as_user_error("Bad setting"):
        check(config["task"], "task")
        check(config["dataset"], "dataset")


def require_heeded_additions(
    settings: DictConfig, choices: dict[str, str], overrides: Iterable[str]
) -> None:
    """Refuses an option such as +power=3, which Hydra adds in a place where nothing reads it."""
    added = {
        override.lstrip("+/").partition("=")[0]: override
        for override in overrides
        if override.startswith("+")
    }
    if not added.keys() - choices.keys():  # Most jobs add no option, or only choose a row.
        return
    text = OmegaConf.to_yaml(settings, resolve=False)
    referred_to = [path.rstrip(".") for path in re.findall(r"\$\{(?:oc\.\w+:)?([\w.]+)[,$}]", text)]
    main = OmegaConf.create((resources.files("mrd.conf") / "config.yaml").read_text("utf-8"))
    of_the_runner = {*advice.flattened(OmegaConf.to_container(main))} - {"paths", "wandb"}
    read = [*OPEN_TO_ADDITIONS, *referred_to, *of_the_runner, "budget.name"]
    for key, override in added.items():
        is_read = any(
            f"{key}.".startswith(f"{known}.") or known.startswith(f"{key}.") for known in read
        )
        if not is_read and key not in choices:
            known = {*advice.flattened(OmegaConf.to_container(settings, resolve=False))} - {key}
            raise UserError(
                f"{override} has no effect, as nothing reads {key}.{advice.guess(key, known)}"
            )


def words_for_numbers(config: Settings) -> Iterator[str]:
    """A sentence on each option of the user's own parts that is text where a number is declared.

    Their code may take such a word, so this is only said once the run has failed.
    """
    for group in GROUPS:
        for part in identity.parts(config[group]):
            if identity.is_ours(target := part["_target_"]):
                continue
            for name, option in inspect.signature(identity.locate(target)).parameters.items():
                declared = f"{option.annotation} {type(option.default)}"
                is_number = re.search(r"\b(int|float)\b", declared) and "str" not in declared
                if is_number and isinstance(part.get(name), str):
                    yield (
                        f"{target} takes a number for `{name}`, and was given {part[name]!r}. "
                        f"Check {group}/{config['names'][group]}.yaml."
                    )


def parse_each_file_once() -> None:
    """Files are told apart by their text, so an edit is never missed."""
    OmegaConf.load = staticmethod(_remembered)  # type: ignore[method-assign,assignment]


def _remembered(file: Any, **options: Any) -> Any:
    if options or not hasattr(file, "read"):
        return _load(file, **options)
    return pickle.loads(_parsed(file.read()))  # This is the quickest deep copy.


@cache
def _parsed(text: str) -> bytes:
    return pickle.dumps(_load(io.StringIO(text)))
