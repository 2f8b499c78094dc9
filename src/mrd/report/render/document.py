"""The whole report as one file: Markdown, LaTeX, or HTML with its pictures inside."""

import base64
from collections.abc import Mapping, Sequence
from html import escape as html_escape
from importlib import resources
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from mrd.plots import ForestRow
from mrd.report.render import table

TITLE = "Reproduction of Mutual Regression Distance and Representation Subspace Distance"


class Section(NamedTuple):
    name: str  # Its files are called this.
    table: table.Table
    figure: Figure | None = None
    is_detail: bool = False  # It is then folded away.


class Chapter(NamedTuple):
    name: str
    title: str
    source: str  # the paper that it tests, or that it is our own
    sections: Sequence[Section]

    @property
    def main(self) -> list[Section]:
        return [section for section in self.sections if not section.is_detail]

    @property
    def details(self) -> list[Section]:
        return [section for section in self.sections if section.is_detail]


class Report(NamedTuple):
    summary: Sequence[str]  # The opening paragraphs, of which the first is the headline.
    forest: Sequence[ForestRow]
    claims: Section  # the verdicts as a table, with the forest plot as its figure
    chapters: Sequence[Chapter]

    @property
    def sections(self) -> list[Section]:
        return [self.claims, *(one for chapter in self.chapters for one in chapter.sections)]


def picture_of(section: Section) -> str:
    return f"figures/{section.name}.png"


def markdown(report: Report) -> str:
    def picture(section: Section) -> list[str]:
        return [f"![{section.name}]({picture_of(section)})\n"] if section.figure else []

    def folded(section: Section, content: list[str]) -> list[str]:
        title = html_escape(section.table.title)
        return [f"<details><summary>{title}</summary>\n", *content, "</details>\n"]

    headline, *rest = map(table.as_markdown_text, report.summary)
    parts = [f"# {TITLE}\n", f"**{headline}**\n", *(f"{text}\n" for text in rest)]
    parts += picture(report.claims) + folded(report.claims, [table.markdown(report.claims.table)])
    for chapter in report.chapters:
        parts.append(f"## {chapter.title}\n\n{chapter.source}\n")
        for section in chapter.main:
            parts += [*picture(section), table.markdown(section.table)]
        for section in chapter.details:
            parts += folded(section, [*picture(section), table.markdown(section.table)])
    return "\n".join(parts)


LATEX_OPENING = [
    r"\documentclass{article}",
    r"\usepackage[margin=2cm]{geometry}",
    r"\usepackage{array,booktabs,graphicx}",
    # Titles carry the papers' own numbers, so captions get none.
    r"\makeatletter\renewcommand{\@makecaption}[2]{\centering\textbf{#2}\par\medskip}",
    r"\makeatother",
    r"\begin{document}",
    rf"\section*{{{TITLE}}}",
]
LATEX_ENDING = [r"\end{document}", ""]


def latex(report: Report) -> str:
    def whole(section: Section, height: float) -> list[str]:
        size = rf"width=\linewidth,height={height}\textheight,keepaspectratio"
        picture = rf"\noindent\includegraphics[{size}]{{{picture_of(section)}}}"
        return [*([picture] if section.figure else []), rf"\input{{tables/{section.name}}}"]

    lines = [rf"{table.as_latex_text(text)}\par\medskip" for text in report.summary]
    lines += [*whole(report.claims, 0.7), r"\clearpage"]
    for chapter in report.chapters:
        lines.append(rf"\subsection*{{{table.as_latex_text(chapter.title)}}}")
        for section in (*chapter.main, *chapter.details):
            lines += whole(section, 0.45)
        lines.append(r"\clearpage")
    return "\n".join([*LATEX_OPENING, *lines, *LATEX_ENDING])


def html(report: Report, pictures: Mapping[str, bytes]) -> str:
    """`pictures` has a PNG under the name of each section that has a figure."""
    source = (resources.files("mrd.report.render") / "page.html").read_text(encoding="utf-8")
    encoded = {name: base64.b64encode(picture).decode() for name, picture in pictures.items()}
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return template.render(title=TITLE, report=report, pictures=encoded)
