"""What users give as options: checks on single values, and paths as they type them.

Annotations such as `Count` say which values an option may take. The runner checks a config against
those of its task and its data set before it builds anything. A `bool` and a `Literal` count too.
"""

import inspect
import math
import os
from collections.abc import Callable, Collection
from functools import cache, partial
from numbers import Integral, Real
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np

Count = Annotated[int, "count"]
CountOrZero = Annotated[int, "count or 0"]
TwoOrMore = Annotated[int, "two or more"]
Positive = Annotated[float, "positive"]
PositiveOrZero = Annotated[float, "positive or 0"]
OneOrMore = Annotated[float, "1 or more"]
Share = Annotated[float, "share"]
ShareOrZero = Annotated[float, "share or 0"]
RandomState = int | np.random.RandomState | None


def check_positive(value: object, name: str, *, or_zero: bool = False) -> None:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not math.isfinite(number) or number < 0 or (number == 0 and not or_zero):
        least = "zero or more" if or_zero else "positive"
        raise ValueError(f"{name} must be finite and {least}, not {value!r}")


def _check_order(value: float, name: str) -> None:
    check_positive(value, name)
    if value < 1:
        raise ValueError(f"{name} must be at least 1, not {value!r}")


def check_share(value: float, name: str, *, or_zero: bool = False) -> None:
    check_positive(value, name, or_zero=or_zero)
    if value >= 1:
        raise ValueError(f"{name} must be below 1, not {value!r}")


def check_count(value: object, name: str, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value!r}")


def check_flag(value: object, name: str) -> None:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be true or false, not {value!r}")


def check_choice(value: object, name: str, choices: Collection[str | int]) -> None:
    if not isinstance(value, (str, int)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


_CHECKS: dict[str, Callable[[Any, str], None]] = {
    "flag": check_flag,
    "count": check_count,
    "count or 0": partial(check_count, least=0),
    "two or more": partial(check_count, least=2),
    "positive": check_positive,
    "positive or 0": partial(check_positive, or_zero=True),
    "1 or more": _check_order,
    "share": check_share,
    "share or 0": partial(check_share, or_zero=True),
}


def rule_of(annotation: Any) -> Any:
    """What an annotation allows, as JSON, so that it can be checked without importing its code.

    >>> rule_of(list[Count] | None), rule_of(str)
    ({'null or': {'list of': 'count'}}, None)
    """
    kind, arguments = get_origin(annotation), get_args(annotation)
    if annotation is bool:
        return "flag"
    if kind is Literal:
        return {"one of": [*arguments]}
    if kind is Annotated:
        return arguments[1]
    if kind is list:
        return {"list of": rule_of(arguments[0])}
    inner = rule_of(arguments[0]) if arguments[1:] == (NoneType,) else None
    return inner and {"null or": inner}


@cache
def rules_of(code: Any) -> dict[str, Any]:
    """The rule for each option of a function, or of a class and its bases. Only ours have any."""
    return {
        name: rule
        for owner in our_bases(code)
        for name, annotation in inspect.get_annotations(owner).items()
        if (rule := rule_of(annotation))
    }


def our_bases(code: Any) -> list[Any]:
    """Those among a class and its bases that are ours. A function stands for itself."""
    owners = getattr(code, "__mro__", [code])
    return [owner for owner in owners if getattr(owner, "__module__", "").startswith("mrd.")]


def check_fields(settings: Any) -> None:
    """Checks each option of one of our dataclasses against its annotation."""
    kind: type = type(settings)
    for name, rule in rules_of(kind).items():
        check(getattr(settings, name), rule, name)


def check(value: Any, rule: Any, name: str) -> None:
    """Raises ValueError or TypeError, naming the option, if the rule excludes the value."""
    match rule:
        case str():
            _CHECKS[rule](value, name)
        case {"one of": choices}:
            check_choice(value, name, choices)
        case {"list of": inner}:
            if not isinstance(value, list) or not value:
                raise ValueError(f"{name} must be a list, written as [a,b], not {value!r}")
            for item in value:
                check(item, inner, f"each of {name}")
        case {"null or": inner} if value is not None:
            check(value, inner, name)


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. As in a shell, `~name` stays if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
