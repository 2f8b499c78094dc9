"""When two runs, or two distances, are the same: `canonical` is the one answer.

The runner names a run's folder by it, the record keeps it for the report, and the cache names
distances by it. A *part* is whatever a config builds from a `_target_`: a task, a data set's
reader, a distance, a kernel or an optimiser.
"""

import dataclasses
import hashlib
import inspect
import json
import pydoc
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from mrd._core import options
from mrd._core.errors import UserError, reason

# A setting called `path` names a user's file or folder. This setting lists any others that do.
INPUTS = "inputs"
# `make parts` writes this file from the code, and a test holds the two together.
PARTS_FILE = Path(__file__).with_name("parts.json")

Settings = dict[str, Any]
Reader = TypeVar("Reader", bound=Callable[..., Any])
# Where a default has changed, a name still leaves out the first one, so stored runs keep theirs.
FIRST_DEFAULTS: dict[str, Settings] = {"Gaussian": {"bandwidth": "mean"}} | {
    name: {"kernel": {"_target_": "Gaussian"}}
    for name in ("MMD", "MRD", "SimplifiedMRD", "TightenedMRD", "DebiasedMRD")
}


class Part(NamedTuple):
    defaults: Settings  # The defaults in its signature, in their canonical form.
    revision: int  # How many fixes have changed its results.
    rules: Settings  # What its options' annotations allow, as `options.rule_of` puts it.
    # A task's further fixes, which changed its results only under one method, or with one flag on.
    option_revisions: Settings = {}  # noqa: RUF012


def revised(revision: int) -> Callable[[Reader], Reader]:
    """Gives a function a revision. A class states its own as an attribute, `revision = 1`."""

    def mark(reader: Reader) -> Reader:
        vars(reader)["revision"] = revision
        return reader

    return mark


def revision_of(code: Any) -> int:
    """A class counts its bases' revisions too, since a fix to one changes all that extend it."""
    owners = getattr(code, "__mro__", [code])
    revisions = (getattr(owner, "__dict__", {}).get("revision") for owner in owners)
    return sum(number for number in revisions if isinstance(number, int))


def is_ours(target: str) -> bool:
    return target.partition(".")[0] == "mrd"


def name_of(target: str) -> str:
    """Our parts go by their own names, so that moving one to another module renames no run."""
    return target.rpartition(".")[2] if is_ours(target) else target


def locate(target: str) -> Any:
    """The class or function that a `_target_` names."""
    try:
        code = pydoc.locate(target)
    except pydoc.ErrorDuringImport as error:
        if isinstance(error.value, KeyboardInterrupt):  # pydoc wraps even this.
            raise error.value from None
        raise UserError(
            f"The module of {target} fails when it is imported: {reason(error.value or error)}. "
            "HYDRA_FULL_ERROR=1 shows where."
        ) from error.value
    if code is None:
        raise not_found(target)
    return code


def not_found(target: str) -> UserError:
    remedy = "" if is_ours(target) else " Its folder must be on PYTHONPATH."
    return UserError(f"There is no class or function {target}.{remedy}")


def from_code(target: str) -> Part:
    """A user's part has no defaults here, since any edit to its code repeats its runs anyway."""
    code = locate(target)
    declared = inspect.signature(code).parameters.values() if is_ours(target) else ()
    defaults = {
        option.name: canonical(option.default)
        for option in declared
        if option.default is not option.empty
    }
    rules = options.rules_of(code)
    return Part(defaults, revision_of(code), rules, getattr(code, "option_revisions", {}))


def from_listing(target: str) -> Part:
    """The same as `from_code` for our parts, without the seconds that importing them takes."""
    listed = _listing().get(name_of(target))
    return Part(**listed) if listed else Part({}, 0, {})


def is_listed(target: str) -> bool:
    return name_of(target) in _listing()


def for_planning(target: str) -> Part:
    """Imports only a part of ours that `make parts` has not listed."""
    return from_code(target) if is_ours(target) and not is_listed(target) else from_listing(target)


@cache
def _listing() -> Settings:
    return json.loads(PARTS_FILE.read_text(encoding="utf-8"))


def canonical(value: Any, describe: Callable[[str], Part] = from_code) -> Any:
    """Settings, or one of our objects, with nothing left that cannot affect a result.

    An option that has its default is dropped, so adding an option renames no run.

    >>> canonical({"_target_": "mrd.Energy", "unbiased": False, "squared": True})
    {'_target_': 'Energy', 'squared': True}
    """
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if type(value) in (list, tuple):
        return [canonical(item, describe) for item in value]
    if dataclasses.is_dataclass(value) and is_ours(module := type(value).__module__):
        value = {"_target_": f"{module}.{type(value).__name__}", **vars(value)}
    if type(value) is not dict:
        return value
    settings = {key: canonical(item, describe) for key, item in value.items()}
    if "_target_" not in value:
        return settings
    defaults = describe(value["_target_"]).defaults
    first = FIRST_DEFAULTS.get(name_of(value["_target_"]), {}) if defaults else {}
    settings = {option: defaults[option] for option in first} | settings
    for option, default in (defaults | first).items():
        if option in settings and _is_equal(settings[option], default):
            del settings[option]
    settings["_target_"] = name_of(value["_target_"])
    return {key: item for key, item in settings.items() if key not in ("_partial_", INPUTS)}


def _is_equal(value: Any, default: Any) -> bool:
    """Compares as JSON, where 1 is not true. A tensor or a user's object equals no default."""
    texts = {json.dumps(side, sort_keys=True, default=lambda _: "?") for side in (value, default)}
    return len(texts) == 1


def with_checksums(value: Any, checksum: Callable[[str, str], str], place: str = "") -> Any:
    """Settings in which each of the user's files stands by its content, and not by its path.

    `checksum` is given the path and the name of its setting, such as dataset.path.
    """
    if isinstance(value, list):
        return [with_checksums(item, checksum, place) for item in value]
    if not isinstance(value, dict):
        return value
    settings = {key: with_checksums(item, checksum, key) for key, item in value.items()}
    for key in {"path", *value.get(INPUTS, [])}:
        if isinstance(paths := value.get(key), list):
            settings[key] = [checksum(str(path), f"{place}.{key}") for path in paths]
        elif paths is not None and not isinstance(paths, dict):
            settings[key] = checksum(str(paths), f"{place}.{key}")
    return settings


def digest(settings: Settings) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]


def parts(settings: Any) -> Iterator[Settings]:
    """The settings, at any depth, that have a `_target_`."""
    if isinstance(settings, dict):
        if "_target_" in settings:
            yield settings
        yield from parts([*settings.values()])
    elif isinstance(settings, list):
        for item in settings:
            yield from parts(item)
