"""Each row's paired lead over one of them."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mrd._core.errors import UserError
from mrd.report import intervals
from mrd.report.cells import Row
from mrd.report.own.runs import Place


class Lead(NamedTuple):
    estimate: intervals.Estimate
    is_paired: bool

    @property
    def kind(self) -> str:
        return f"over {self.estimate.over}" + ("" if self.is_paired else ", unpaired")

    @property
    def has_interval(self) -> bool:
        return math.isfinite(self.estimate.error)

    def text(self, digits: int, *, with_kind: bool) -> str:
        kind = f" {self.kind}" if with_kind and self.has_interval else ""
        return f"{self.estimate.interval():+z.{digits}f}{kind}"

    def data(self, prefix: str) -> dict[str, object]:
        low, mean, high = self.estimate.interval()
        ends = {"_low": low, "_high": high, "_interval": self.kind} if self.has_interval else {}
        return {prefix + suffix: value for suffix, value in ({"": mean} | ends).items()}


def name_of(row: Place) -> str:
    return ",".join(map(str, row))


def find(wanted: str, rows: Sequence[Place]) -> Place:
    """A row is named by its values, or by as many of the first as tell it from the others."""
    text = wanted.replace(", ", ",")
    for length in range(len(rows[0]), 0, -1):
        found = [row for row in rows if name_of(row[:length]).replace(", ", ",") == text]
        if len(found) == 1:
            return found[0]
        if found:
            names = "; ".join(map(name_of, found))
            raise UserError(f"--against {wanted} could be several rows. Name one of: {names}.")
    names = "; ".join(map(name_of, rows))
    raise UserError(f"--against {wanted} is no row of this table. These are: {names}.")


def of(row: Row, reference: Row, metric: str, direction: int) -> Lead | None:
    """Above 0 is better, where we know which way that is. None if either has no score."""
    ours, theirs = (
        intervals.scores(one, metric).mapped(lambda score: (direction or 1) * score)
        for one in (row, reference)
    )
    if not (ours.by_repeat and theirs.by_repeat):
        return None
    return Lead(intervals.difference(ours, theirs), intervals.paired(ours, theirs) is not None)


def notes(
    reference: Place, directions: dict[str, int], found: Iterable[Lead], *, are_clusterings: bool
) -> list[str]:
    name = name_of(reference)
    meanings = {
        1: f"is the row's minus {name}'s, so above 0 is better",
        -1: f"is {name}'s minus the row's, so above 0 is better",
        0: f"is the row's minus {name}'s",
    }
    kinds = sorted({lead.kind for lead in found if lead.has_interval})
    texts = [f"The lead in {metric} {meanings[sign]}." for metric, sign in directions.items()]
    if kinds:
        texts.append(
            f"Brackets hold a {intervals.CONFIDENCE:.0%} t interval {' or '.join(kinds)}. Runs are "
            "paired by their seeds, and there is no correction for the number of comparisons."
        )
    if are_clusterings and any(intervals.SEEDS in kind for kind in kinds):
        texts.append(
            "Seeds move only k-means, so an interval over seeds is too narrow for a clustering. "
            "Those runs scored no halves of the documents: they are too large, or too old."
        )
    return [" ".join(texts)]
