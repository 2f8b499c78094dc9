"""A column whose kind is known. Unlike the rest of this package, it needs no pandas."""

from typing import Literal, NamedTuple

import numpy as np

Kind = Literal["number", "category", "time", "identifier", "text"]


class Column(NamedTuple):
    name: str
    kind: Kind
    reason: str  # Why it is of that kind, in words that follow its name, such as "holds dates".
    # One sample's rows after another's, with NaN for a gap. A time is in seconds since 1970, and
    # the other kinds that are no numbers count their different values from 0.
    values: np.ndarray
    levels: tuple[str, ...] = ()  # The names of a category's values.
    unit: str = ""
    may_be: str = ""  # What else it may be, such as "an id", if its values do not settle that.
    # Whether its cells hardly repeat, which blinds the test, and yet differ between the samples.
    hides_a_change: bool = False
