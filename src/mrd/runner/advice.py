"""Short messages, with a remedy, for mistakes on the command line."""

import os
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from importlib import resources
from typing import Any

from hydra import compose, initialize_config_module
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from mrd._core.errors import UserError

EXPECTED = (UserError, OSError, HydraException, OmegaConfBaseException)
# Hydra and Optuna raise these as ordinary errors.
_PLAIN_COMPLAINTS = ("Config group override must be", "No trials are completed")
# The command always sets HYDRA_FULL_ERROR, so it keeps the user's own value of it here.
TRACEBACKS = "MRD_FULL_ERROR"


def wants_tracebacks() -> bool:
    return os.environ.get(TRACEBACKS) == "1"


def is_expected(error: Exception) -> bool:
    """Whether a message serves better than a traceback."""
    return isinstance(error, EXPECTED) or str(error).startswith(_PLAIN_COMPLAINTS)


def explain(error: Exception, arguments: list[str]) -> str:
    message = str(error).strip()
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} needs a value: add {error.full_key}=..."
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        if (group, name) == ("hydra/sweeper", "optuna"):
            return "hydra/sweeper=optuna needs another package: pip install hydra-optuna-sweeper"
        options = ", ".join(error.options)
        return (
            f"There is no {group}={name}.{guess(name, error.options)} The choices are: {options}."
        )
    if message.startswith("No trials are completed"):
        return "Every trial of the search failed."
    if isinstance(error, UserError | OSError):
        return message.split("\n\n")[0]
    if match := re.match(r"In 'dataset/(\w+)': Could not override 'vectors'", message):
        return f"dataset={match[1]} holds documents or point sets, so it goes with task=text."
    if match := re.match(r"Could not override '([^']+)'", message):
        key = match[1]
        if key == "dataset.path":
            return "dataset.path goes with dataset=table, folder, points or images. Add one."
        return (
            f"There is no option {key} here.{guess(key, keys(arguments))} "
            "To list the options, use --cfg job in its place."
        )
    if re.match(r"Error resolving interpolation '\$\{\w+:", message):
        return (
            f"{message.partition(',')[0]}: a defaults list takes no resolver. For the budget's "
            "name, write ${budget}."
        )
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read {error.override!r}. Options are written key=value, with lists as [a,b]. "
            "Put a value that has spaces in quotes for the shell; see mrd --help."
        )
    if is_about_commas(error):
        return f"{message.splitlines()[0]}. Add -m to sweep, or write [a,b] for a list."
    if isinstance(error, OmegaConfBaseException):
        return message.splitlines()[0]
    return f"{message.splitlines()[0]}\nOptions are written key=value; see mrd --help."


def is_about_commas(error: Exception) -> bool:
    return str(error).strip().startswith("Ambiguous value")


def guess(wrong: str, candidates: Iterable[str]) -> str:
    """A suggestion for a mistyped name. It stays within the name's group, such as task."""
    group, _, last = wrong.rpartition(".")
    names = sorted(name for name in candidates if name.startswith(f"{group}." if group else ""))

    def is_short_for(name: str) -> bool:
        """Whether the user's word abbreviates this name, as lr does learning_rate."""
        words = name.rpartition(".")[2].split("_")
        return last in ("_".join(words), "".join(word[:1] for word in words))

    endings = {name.removeprefix(f"{group}."): name for name in names}
    close = [*filter(is_short_for, names), *map(endings.get, get_close_matches(last, endings))]
    return f" Did you mean {close[0]}?" if close else ""


def keys(arguments: list[str]) -> list[str]:
    """The options that exist once the arguments' choices of task, distance and so on are made."""
    groups = [entry.name for entry in resources.files("mrd.conf").iterdir() if entry.is_dir()]
    choices = [argument.split(",")[0] for argument in arguments if argument.split("=")[0] in groups]
    try:
        with initialize_config_module("mrd.conf", version_base="1.3"):
            settings: Any = OmegaConf.to_container(compose("config", choices))
    except HydraException:
        return groups
    return [*groups, *flattened(settings)]


def flattened(settings: Any, prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if key.startswith("_") or key in ("tuned", "recipe"):
            continue
        yield prefix + key
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
