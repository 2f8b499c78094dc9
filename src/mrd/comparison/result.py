"""What `compare` finds, and its words for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mrd._core.errors import Spelling
from mrd._core.terminal import plain
from mrd.comparison import statistics
from mrd.comparison.changes import ALONE
from mrd.comparison.samples import Samples
from mrd.comparison.splits import Splits
from mrd.tables.column import Column

SHOWN_COLUMNS = 3
FINE = 0.005  # A difference with a smaller effect has hardly moved the rows.
OPENINGS = {
    "differ": "The samples differ, and",
    "no difference": "No difference was found, and",
    "cannot tell": "The test cannot tell whether the samples differ, and",
    "lost": "The samples differ in their columns, and in those that both have",
}
MOST_NAMED = 8
FEWEST_TO_SEPARATE = 10
PLURALS = {
    "number": "numbers",
    "category": "categories",
    "time": "times",
    "identifier": "identifiers",
    "text": "text",
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The outcome of `compare`. It prints as a few plain lines, which call x A and y B.

    The scores describe a difference and are no p-values. Some rows and columns come first even
    where the samples are alike.

    Attributes:
        effect: the size of the difference: how much closer a row is to the rows of its own sample
            than to those of the other, as a share, on average. It is 0 for one distribution,
            nears 1 as the samples move apart, and is NaN for a sample of one row or group.
        effect_interval: its 95% interval.
        p_value: the chance of so clear a difference between samples of one distribution. It is
            never below 1 / (permutations + 1).
        statistics: each statistic's p-value, adjusted for the others. The least is `p_value`.
        x_scores: for each row of x, its residual in the simplified MRD, from 0 to 1. The highest
            mark the rows that y explains worst.
        y_scores: the same for the rows of y.
        column_scores: how much each column changed, by itself or in its relation to another.
            Among independent rows, chance seldom gives any column more than 1.
        column_partners: the index of that other column, or -1.
        column_names: of the columns that were compared.
        column_kinds: for each column of two data frames, whether it is a number, a category, a
            time, an identifier or text, and why.
        lost_columns: those that one of two data frames lacks.
        level: the p-value at or below which the samples are said to differ.
        permutations: how many were drawn.
        notes: how the columns were read, what was done about dependent rows, and what limits
            this result, in sentences.
        obstacle: why the test could hardly have found a difference, and what to do; or "".
    """

    effect: float
    effect_interval: tuple[float, float]
    p_value: float
    statistics: dict[str, float]
    x_scores: np.ndarray
    y_scores: np.ndarray
    column_scores: np.ndarray
    column_partners: np.ndarray
    column_names: tuple[str, ...]
    column_kinds: dict[str, tuple[str, str]]
    lost_columns: tuple[str, ...]
    level: float
    permutations: int
    notes: tuple[str, ...]
    obstacle: str

    @property
    def differs(self) -> bool:
        """Whether `p_value` is at or below `level`, or a column is lost."""
        return self.p_value <= self.level or bool(self.lost_columns)

    @property
    def verdict(self) -> Literal["differ", "no difference", "cannot tell"]:
        """It is "cannot tell" if no difference was found, and an `obstacle` stood in the way."""
        return "differ" if self.differs else "cannot tell" if self.obstacle else "no difference"

    @property
    def summary(self) -> str:
        """The verdict, the effect and the p-value, in one sentence."""
        opening = OPENINGS["lost" if self.lost_columns else self.verdict]
        low, high = self.effect_interval
        size = f"{self.effect:.3f} (95% interval {low:.3f} to {high:.3f})"
        floor = self.p_value <= 1 / (self.permutations + 1)
        return (
            f"{opening} the effect is {'unknown' if np.isnan(self.effect) else size}: "
            f"p = {self.p_value:.3g} at level {self.level:g}, "
            f"{'the least possible with' if floor else 'from'} {self.permutations:,} permutations "
            f"of {len(self.x_scores):,} and {len(self.y_scores):,} rows."
        )

    def __repr__(self) -> str:
        lines = [self.summary]
        if self.p_value <= self.level:
            p_values = self.statistics
            seen = (
                f"{', '.join(name for name in p_values if p_values[name] == p)} (p = {p:.3g})"
                for p in sorted({p for p in p_values.values() if p <= self.level})
            )
            if not np.isnan(self.effect):
                lines.append(
                    f"On average a row is {self.effect:.1%} closer to the rows of its own sample "
                    "than to those of the other."
                )
            if self.effect < FINE:
                lines.append(
                    "A change in fine structure, or among rare values, adds little to that."
                )
            lines += [f"Seen by: {'; '.join(seen)}.", *self._columns()]
        elif not self.differs:
            lines.append(
                self.obstacle
                or "That does not show that they are alike: more rows may show a small difference."
            )
        return "\n".join([*lines, *(printable(note, 1000) for note in self.notes)])

    def _columns(self) -> list[str]:
        names = [*map(printable, self.column_names)]
        texts = [
            names[column] + (f" in relation to {names[other]}" if other != ALONE else "")
            for column, other in changes(self)
        ]
        if len(names) < 2:
            return []
        return [
            f"Columns that changed most: {'; '.join(texts)}." if texts else "No column stands out."
        ]


def changes(result: Comparison) -> list[tuple[int, int]]:
    """The first few columns that stand out, each with its partner. A relation is listed once."""
    scores, by_columns = result.column_scores, dict[frozenset[int], tuple[int, int]]()
    for column in np.argsort(-scores, kind="stable")[: np.sum(scores > 1)].tolist():
        other = int(result.column_partners[column])
        by_columns.setdefault(frozenset([column, other]), (column, other))
    return [*by_columns.values()][:SHOWN_COLUMNS]


def printable(text: str, most: int = 80) -> str:
    """One line, without the control characters that a terminal would obey."""
    line = " ".join(text.split())
    line = line if len(line) <= most else line[: most - 1] + "…"
    return plain(line)


def _listed(texts: Sequence[str]) -> str:
    more = len(texts) - MOST_NAMED
    return "; ".join(texts[:MOST_NAMED]) + (f"; and {more:,} more" if more > 0 else "")


def notes_on_columns(samples: Samples, spell: Spelling) -> Iterator[str]:
    if samples.lost:
        lost = _listed([f"{name} {why}" for name, why in samples.lost.items()])
        yield f"A lost column is a difference, unless {spell('ignore')} names it: {lost}."
    if apart := [column.name for column in samples.columns if _separates(samples, column)]:
        yield (
            f"The samples have no value in common in: {_listed(apart)}. If that is an id or a "
            f"time, leave it out with {spell('ignore')}. If it says whose rows they are, "
            f"name it in {spell('group')}."
        )
    for fate, columns in (("Compared", samples.columns), ("Left out", samples.left_out)):
        for kind, plural in PLURALS.items():
            # Columns with one reason stand together, so that a wide table hides no odd one.
            reasons: dict[str, list[str]] = {}
            for column in columns:
                if column.kind == kind:
                    reasons.setdefault(column.reason, []).append(column.name)
            if texts := [_with_reason(names, reason) for reason, names in reasons.items()]:
                yield f"{fate} as {plural}: {_listed(texts)}."
    if any(column.kind in ("time", "identifier") for column in samples.left_out):
        yield f"To compare a column that is left out, name it in {spell('columns')}."
    gaps = ((column.name, missing_counts(samples, column)) for column in samples.columns)
    if counts := [f"{name} ({a:,} in A, {b:,} in B)" for name, (a, b) in gaps if a or b]:
        yield f"Missing values, whose pattern is compared too: {_listed(counts)}."


def _with_reason(names: Sequence[str], reason: str) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return f"{', '.join(names[:MOST_NAMED])}{more} ({'each' if names[1:] else 'it'} {reason})"


def _separates(samples: Samples, column: Column) -> bool:
    a, b = (side[~np.isnan(side)] for side in samples.split(column.values))
    if min(len(a), len(b)) < FEWEST_TO_SEPARATE:
        return False
    return not np.isin(a, b).any() if column.levels else a.max() < b.min() or b.max() < a.min()


def missing_counts(samples: Samples, column: Column) -> list[int]:
    return [int(side.sum()) for side in samples.split(np.isnan(column.values))]


def notes_on_subsample(drawn: Splits, offered: int) -> Iterator[str]:
    if len(drawn.rows) < offered:
        of_x = drawn.started_in_x.sum()
        yield f"The test used {of_x:,} and {len(drawn.rows) - of_x:,} rows, drawn at random."
    if len(blocks := statistics.blocks(drawn)) > 1:
        yield f"Distances were taken in {len(blocks)} random blocks of {blocks[0].stop:,} rows."
