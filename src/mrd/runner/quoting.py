"""Quotes for what a user typed as a name, where Hydra would refuse it or read something else."""

import os
import re
from collections.abc import Sequence
from functools import cache

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, ValueType
from hydra.errors import HydraException

SWEEP_FLAGS = {"-m", "--multirun"}
# By the last part of an option's key.
PATHS = {"path", "source", "target", "model", "data", "outputs"}
NAMES = {"text", "label", "set", "sheet", "separator", "decimal", "row_name", "experiment_name"}
LISTS_OF_NAMES = {"columns"}

_OPTION = re.compile(r"(\+{0,2}[A-Za-z_][\w./@-]*)=(.+)", re.DOTALL)
_ITEM = re.compile(r"""\s*('[^']*'|"[^"]*"|[^,]+?)\s*(?:,|$)""")


def quoted(arguments: Sequence[str], may_sweep: bool = True) -> list[str]:
    """The arguments, with quotes where Hydra needs them. Unless it `may_sweep`, a comma is text."""
    is_asked_to = not SWEEP_FLAGS.isdisjoint(arguments)

    def one(argument: str) -> str:
        if not (option := _OPTION.fullmatch(argument)):
            return argument
        key = option[1].lstrip("+").rpartition(".")[2]
        # An experiment turns sweeping on, and its output folder may not exist yet.
        sweeps = may_sweep and (is_asked_to or key != "outputs")
        # `tuned` holds only changes, so an entry is set whether or not it is there.
        name = re.sub(r"^\+*tuned\.", "++tuned.", option[1])
        return f"{name}={_value(key, option[2], sweeps)}"

    return [*map(one, arguments)]


def key_of(override: str) -> str:
    return override.lstrip("+").partition("=")[0]


def swept(arguments: Sequence[str]) -> list[str]:
    """The keys of the options that are given several values."""
    options = filter(None, map(_OPTION.fullmatch, arguments))
    values = {option[1].lstrip("+"): _parse(option[2]) for option in options}
    return [key for key, value in values.items() if value and value.is_sweep_override()]


def _value(key: str, typed: str, may_sweep: bool) -> str:
    parsed = _parse(typed)
    if key in LISTS_OF_NAMES and typed.startswith("[") and typed.endswith("]"):
        lists = re.split(r"\]\s*,\s*\[", typed[1:-1]) if may_sweep else [typed[1:-1]]
        return ",".join(f"[{_items(items)}]" for items in lists)
    if key not in PATHS | NAMES:
        is_text = parsed is None and not re.search(r"^[\[{'\"]|,", typed)
        return in_quotes(typed) if is_text else typed
    if key in PATHS and typed != "null" and _exists(typed):
        return typed if _is_read_as_typed(typed) else in_quotes(typed)
    if parsed and parsed.is_sweep_override() and parsed.value_type != ValueType.SIMPLE_CHOICE_SWEEP:
        return typed  # range(), choice() and the like
    items = _ITEM.findall(typed)
    are_files = key in PATHS and all(map(_exists, items))
    if len(items) > 1 and (may_sweep or are_files):
        return _items(typed)
    return _name(typed)


def _items(typed: str) -> str:
    if re.search(r"\\,|\$\{", typed) and _parse(typed):  # not every comma there ends an item
        return typed
    return ",".join(map(_name, _ITEM.findall(typed)))


def _name(typed: str) -> str:
    parsed = _parse(typed)
    # Hydra's own ways to write one value: null, quotes, escapes and interpolations.
    is_hydras = typed.lower() == "null" or re.search(r"^['\"]|\\|\$\{", typed)
    if _is_read_as_typed(typed) or (is_hydras and parsed and not parsed.is_sweep_override()):
        return typed
    return in_quotes(typed)


def _is_read_as_typed(typed: str) -> bool:
    """Whether Hydra reads the value as its own text, as it does 2024 but not 007."""
    parsed = _parse(typed)
    value = parsed and parsed.value()
    return isinstance(value, str | int | float) and str(value) == typed


def in_quotes(text: str) -> str:
    return QuotedString(text, Quote.double if "'" in text else Quote.single).with_quotes()


def _exists(typed: str) -> bool:
    return os.path.exists(os.path.expanduser(typed))  # noqa: PTH110, PTH111  these never raise


@cache
def _parse(typed: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(f"key={typed}")
    except HydraException:
        return None
