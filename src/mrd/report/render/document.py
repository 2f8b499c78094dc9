"""The whole report as Markdown, LaTeX and HTML, and the files that it leaves in the outputs."""

import base64
from collections.abc import Mapping, Sequence
from html import escape as html_escape
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from mrd import plots
from mrd.plots import ForestRow
from mrd.report.render import latex, table
from mrd.store import files
from mrd.store.destinations import Destination

TITLE = "Reproduction of Mutual Regression Distance and Representation Subspace Distance"


class Section(NamedTuple):
    name: str  # Its files are called this.
    table: table.Table
    is_detail: bool = False  # It is then folded away.

    @property
    def figures(self) -> dict[str, Figure]:
        return {name or self.name: figure for name, figure in self.table.figures.items()}


class Chapter(NamedTuple):
    name: str
    title: str
    source: str  # the paper that it tests, or that it is our own
    sections: Sequence[Section]  # The details come last.


class Report(NamedTuple):
    summary: Sequence[str]  # The opening paragraphs, of which the first is the headline.
    forest: Sequence[ForestRow]
    claims: Section  # the verdicts as a table, with the forest plot as its figure
    chapters: Sequence[Chapter]

    @property
    def sections(self) -> list[Section]:
        return [
            self.claims,
            *(section for chapter in self.chapters for section in chapter.sections),
        ]


def markdown(report: Report) -> str:
    def picture(section: Section) -> list[str]:
        return [f"![{name}](figures/{name}.png)\n" for name in section.figures]

    def folded(section: Section, content: list[str]) -> list[str]:
        title = html_escape(section.table.full_title)
        return [f"<details><summary>{title}</summary>\n", *content, "</details>\n"]

    headline, *rest = map(table.as_markdown_text, report.summary)
    parts = [f"# {TITLE}\n", f"**{headline}**\n", *(f"{text}\n" for text in rest)]
    parts += picture(report.claims) + folded(report.claims, [table.markdown(report.claims.table)])
    for chapter in report.chapters:
        parts.append(f"## {chapter.title}\n\n{chapter.source}\n")
        for section in chapter.sections:
            content = [*picture(section), table.markdown(section.table)]
            parts += folded(section, content) if section.is_detail else content
    return "\n".join(parts)


def as_latex(report: Report) -> str:
    def whole(section: Section, height: float) -> list[str]:
        size = rf"width=\linewidth,height={height}\textheight,keepaspectratio"
        picture = rf"\begin{{center}}\includegraphics[{size}]{{figures/%s.pdf}}\end{{center}}"
        return [*(picture % name for name in section.figures), rf"\input{{tables/{section.name}}}"]

    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{array,booktabs,caption,graphicx,longtable}",
        r"\renewenvironment{table}[1][]{\par\bigskip\noindent\minipage{\linewidth}"
        r"\captionsetup{type=table}}{\endminipage\par\bigskip}  % so that tables stay in order",
        # Numbers of our own would be taken for those of the papers' tables.
        r"\captionsetup{labelformat=empty,font={bf,small},position=top}",
        r"\begin{document}",
        rf"\section*{{{TITLE}}}",
        *(rf"{latex.text(paragraph)}\par\medskip" for paragraph in report.summary),
        *whole(report.claims, 0.9),
    ]
    for chapter in report.chapters:
        lines += [rf"\clearpage\subsection*{{{latex.text(chapter.title)}}}", chapter.source]
        lines += [line for section in chapter.sections for line in whole(section, 0.4)]
    return "\n".join([*lines, r"\end{document}", ""])


def html(report: Report, pictures: Mapping[str, bytes]) -> str:
    """`pictures` has a PNG under the name of each figure."""
    source = (resources.files("mrd.report.render") / "page.html").read_text(encoding="utf-8")
    encoded = {name: base64.b64encode(picture).decode() for name, picture in pictures.items()}
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return template.render(title=TITLE, report=report, pictures=encoded)


def write_sections(sections: Sequence[Section], outputs: Path) -> list[list[Path]]:
    """Writes each section's table in three formats, and its figures. Returns their paths."""
    contents = [*map(_of_section, sections)]
    _write({name: content for part in contents for name, content in part.items()}, outputs)
    return [[outputs / name for name in part] for part in contents]


def write_report(report: Report, outputs: Path) -> list[Path]:
    """Writes the sections' files too, and returns those of the whole report."""
    contents: dict[str, bytes] = {}
    for section in report.sections:
        contents |= _of_section(section)
    pictures = {Path(name).stem: png for name, png in contents.items() if name.endswith(".png")}
    whole = {
        "report.html": html(report, pictures).encode(),
        "report.md": markdown(report).encode(),
        "report.tex": as_latex(report).encode(),
    }
    _write(contents | whole, outputs)
    return [outputs / name for name in whole]


def _write(contents: Mapping[str, bytes], outputs: Path) -> None:
    """One file that must be kept stops them all, so that no report is half old and half new."""
    places = [Destination(outputs / name, alternative="rename it") for name in contents]
    for place in places:
        place.check()
    files.mark_as_outputs(outputs)
    for place, content in zip(places, contents.values(), strict=True):
        place.write(content)


def _of_section(section: Section) -> dict[str, bytes]:
    contents = {
        f"tables/{section.name}.md": table.markdown(section.table).encode(),
        f"tables/{section.name}.csv": files.as_csv(section.table.data),
        f"tables/{section.name}.tex": latex.latex(section.table, section.name).encode(),
    }
    for name, figure in section.figures.items():
        contents[f"figures/{name}.png"] = plots.as_png(figure)
        contents[f"figures/{name}.pdf"] = plots.as_pdf(figure)
    return contents
