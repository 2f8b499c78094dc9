"""A table as plain text cells, and its Markdown form."""

import re
from collections.abc import Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from matplotlib.figure import Figure

from mrd._core.terminal import plain


class Score(str):
    """A cell of numbers. It competes for bold with the other methods' that have its contest."""

    merit: float  # higher is better
    contest: Hashable
    is_quoted: bool  # from a paper

    def __new__(
        cls, text: str, merit: float = 0, contest: Hashable = None, is_quoted: bool = False
    ) -> "Score":
        score = super().__new__(cls, text)
        score.merit, score.contest, score.is_quoted = merit, contest, is_quoted
        return score


class Heading(str):
    """A column's name under one that spans its group. Plain text has both in one."""

    group: str
    name: str

    def __new__(cls, group: str, name: str, text: str = "") -> "Heading":
        heading = super().__new__(cls, text or f"{group}, {name}")
        heading.group, heading.name = group, name
        return heading


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    # The same results unrounded, for the CSV. Without any, that has a line for each run.
    data: Sequence[dict[str, object]] = ()
    widths: tuple[float, ...] = ()  # for columns of sentences, their shares of the line
    number: str = ""  # in its paper, such as "Table 1"
    footnote: str = ""  # If there is one, LaTeX prints this line in place of the notes.
    methods_in: Literal["", "rows", "columns"] = ""  # Only a paper's own layout says.
    figures: Mapping[str, Figure] = MappingProxyType({})  # by name; "" stands for the table's

    @property
    def full_title(self) -> str:
        return f"{self.number}. {self.title}" if self.number else self.title

    @property
    def all_notes(self) -> list[str]:
        return [self.footnote, *self.notes] if self.methods_in else self.notes

    def with_notes(self, *notes: str) -> "Table":
        return self._replace(notes=[*self.notes, *notes])

    def with_column(self, heading: str, column: Sequence[str]) -> "Table":
        rows = [[*row, cell] for row, cell in zip(self.rows, column, strict=True)]
        return self._replace(header=[*self.header, heading], rows=rows)

    def is_best(self, row: Sequence[str], place: int) -> bool:
        if not isinstance(cell := row[place], Score) or cell.contest is None:
            return False
        rivals = row if self.methods_in == "columns" else [line[place] for line in self.rows]
        scores = (rival for rival in rivals if isinstance(rival, Score))
        merits = [score.merit for score in scores if score.contest == cell.contest]
        return len(merits) > 1 and cell.merit == max(merits)


def is_quoted(cell: str) -> bool:
    return isinstance(cell, Score) and cell.is_quoted


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def as_markdown_text(text: str) -> str:
    """An underscore between two letters or digits is no markup, so it stays readable."""
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def markdown(table: Table) -> str:
    """This is also what a terminal shows, so only the papers' layouts have emphasis."""

    def shown(row: Sequence[str], place: int) -> str:
        marks = "**" * bool(table.methods_in and table.is_best(row, place))
        marks += "*" * is_quoted(row[place])
        return marks + as_markdown_text(row[place]) + marks

    lines = [table.header, ["---"] * len(table.header), *table.rows]
    grid = [f"| {' | '.join(shown(row, k) for k in range(len(row)))} |" for row in lines]
    notes = [f"- {as_markdown_text(note)}" for note in table.all_notes]
    return "\n".join([f"**{as_markdown_text(table.full_title)}**", "", *grid, "", *notes, ""])
