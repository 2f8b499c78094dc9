"""Annotations that say which values an option of a task or a data set may take.

The runner checks a config against them before it builds anything. A `bool` and a `Literal` are
checked too.
"""

from functools import partial
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from mrd._core.inputs import check_choice, check_count, check_flag, check_positive, check_share

Count = Annotated[int, check_count]
CountOrZero = Annotated[int, partial(check_count, least=0)]
TwoOrMore = Annotated[int, partial(check_count, least=2)]
Positive = Annotated[float, check_positive]
PositiveOrZero = Annotated[float, partial(check_positive, or_zero=True)]
Share = Annotated[float, check_share]
ShareOrZero = Annotated[float, partial(check_share, or_zero=True)]


def check(value: Any, annotation: Any, name: str) -> None:
    """Raises ValueError or TypeError, naming the option, if the annotation excludes the value."""
    kind, arguments = get_origin(annotation), get_args(annotation)
    if annotation is bool:
        check_flag(value, name)
    elif kind is Literal:
        check_choice(value, name, arguments)
    elif kind is Annotated:
        arguments[1](value, name)
    elif kind is list:
        if not isinstance(value, list) or not value:
            raise ValueError(f"{name} must be a list, written as [a,b], not {value!r}")
        for item in value:
            check(item, arguments[0], f"each of {name}")
    elif arguments[1:] == (NoneType,) and value is not None:
        check(value, arguments[0], name)
