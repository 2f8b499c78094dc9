"""A table as plain text cells, and its Markdown, CSV and LaTeX forms."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from mrd.store import files


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    data: list[dict[str, object]]  # the same results unrounded, one a line, for the CSV
    prose: bool = False  # its first and third columns hold sentences, which wrap

    def with_note(self, note: str) -> "Table":
        return self._replace(notes=[*self.notes, note])


def mean_and_deviation(values: Sequence[float], digits: int = 3) -> str:
    """The sample deviation, which one value does not have."""
    mean = f"{fmean(values):.{digits}f}"
    return f"{mean} ± {stdev(values):.{digits}f}" if len(values) > 1 else mean


def write(table: Table, stem: Path) -> list[Path]:
    paths = [stem.with_name(f"{stem.name}.{suffix}") for suffix in ("md", "csv", "tex")]
    files.write_text(paths[0], markdown(table))
    files.write_rows(paths[1], table.data)
    files.write_text(paths[2], latex(table))
    return paths


def markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|&]|\b_|_\b)", r"\\\1", " ".join(text.split()))

    lines = [table.header, ["---"] * len(table.header), *table.rows]
    grid = [f"| {' | '.join(map(escape, line))} |" for line in lines]
    notes = [f"- {escape(note)}" for note in table.notes]
    return "\n".join([f"**{escape(table.title)}**", "", *grid, "", *notes, ""])


_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "±": r"$\pm$", "–": "--"}
    | {"→": r"$\rightarrow$", "θ": r"$\theta$", "‖": r"$\|$", "×": r"$\times$", "τ": r"$\tau$"}
    | {"*": "{*}", '"': "''", "\n": " ", "\r": " "}
)


def latex(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    columns = "l" * len(table.header)
    if table.prose:
        columns = r"p{0.36\linewidth}lp{0.4\linewidth}" + columns[3:]
    return "\n".join(
        [
            "% Needs the packages booktabs and graphicx.",
            r"\begin{table}[!htbp]",
            rf"\caption{{{table.title.translate(_LATEX)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\footnotesize",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            line(table.header),
            r"\midrule",
            *map(line, table.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\par\smallskip\footnotesize\raggedright",
            *(note.translate(_LATEX) + r"\par" for note in table.notes),
            r"\end{table}",
            "",
        ]
    )
