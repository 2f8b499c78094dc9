"""A table as plain text cells, and its Markdown, CSV and LaTeX forms."""

import re
from collections.abc import Hashable, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from mrd._core.terminal import plain


class Score(str):
    """A cell that competes with those in its column that have the same contest."""

    merit: float  # higher is better
    contest: Hashable

    def __new__(cls, text: str, merit: float, contest: Hashable) -> "Score":
        score = super().__new__(cls, text)
        score.merit, score.contest = merit, contest
        return score


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    data: list[dict[str, object]]  # the same results unrounded, one a line, for the CSV
    widths: tuple[float, ...] = ()  # for columns of sentences, their shares of the line; else 0

    def with_note(self, note: str) -> "Table":
        return self._replace(notes=[*self.notes, note])

    def is_quoted(self, column: int) -> bool:
        """Whether the column has a paper's numbers."""
        return bool(re.search("^Paper's |, paper$", self.header[column]))

    def is_best(self, cell: str, column: int) -> bool:
        if not isinstance(cell, Score):
            return False
        scores = (one for row in self.rows if isinstance(one := row[column], Score))
        merits = [one.merit for one in scores if one.contest == cell.contest]
        return len(merits) > 1 and cell.merit == max(merits)


def mean_and_deviation(values: Sequence[float], digits: int = 3) -> str:
    """The sample deviation, which one value does not have."""
    mean = f"{fmean(values):.{digits}f}"
    return f"{mean} ± {stdev(values):.{digits}f}" if len(values) > 1 else mean


def as_markdown_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&]|\b_|_\b)", r"\\\1", plain(" ".join(text.split())))


def markdown(table: Table) -> str:
    lines = [table.header, ["---"] * len(table.header), *table.rows]
    grid = [f"| {' | '.join(map(as_markdown_text, line))} |" for line in lines]
    notes = [f"- {as_markdown_text(note)}" for note in table.notes]
    return "\n".join([f"**{as_markdown_text(table.title)}**", "", *grid, "", *notes, ""])


_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "±": r"$\pm$", "–": "--"}
    | {"→": r"$\rightarrow$", "θ": r"$\theta$", "‖": r"$\|$", "×": r"$\times$", "τ": r"$\tau$"}
    | {"*": "{*}", '"': "''", "\n": " ", "\r": " "}
)


def as_latex_text(text: str) -> str:
    return text.translate(_LATEX)


def latex(table: Table, name: str = "table") -> str:
    def line(cells: list[str]) -> str:
        texts = (
            rf"\textbf{{{as_latex_text(cell)}}}"
            if table.is_best(cell, column)
            else as_latex_text(cell)
            for column, cell in enumerate(cells)
        )
        return " & ".join(texts) + r" \\"

    widths = table.widths or [0] * len(table.header)
    # Sentences get a wider line, which the box below then shrinks, so that they fit on one page.
    ragged = r">{\raggedright\arraybackslash}"
    columns = "".join(rf"{ragged}p{{{1.3 * one:.2f}\linewidth}}" if one else "l" for one in widths)
    return "\n".join(
        [
            f"% Needs the packages {'array, ' * bool(table.widths)}booktabs and graphicx.",
            r"\begin{table}[!htbp]",
            rf"\caption{{{as_latex_text(table.title)}}}",
            rf"\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', name)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\footnotesize",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            line(table.header),
            r"\midrule",
            *map(line, table.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\par\smallskip\footnotesize\raggedright",
            *(as_latex_text(note) + r"\par" for note in table.notes),
            r"\end{table}",
            "",
        ]
    )
