"""The whole report as one file: Markdown, LaTeX, or HTML with its pictures inside."""

import base64
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from mrd import plots
from mrd.report.render import table
from mrd.store import files

TITLE = "Reproduction of Mutual Regression Distance and Representation Subspace Distance"


class Section(NamedTuple):
    name: str  # of its files
    table: table.Table
    figure: Figure | None = None


def picture_of(section: Section) -> str:
    return f"figures/{section.name}.png"


def write_section(section: Section, outputs: Path) -> list[Path]:
    """The picture, if there is one, comes last."""
    paths = table.write(section.table, outputs / "tables" / section.name)
    if section.figure is not None:
        paths.append(outputs / picture_of(section))
        plots.save(section.figure, paths[-1])
    return paths


def write(sections: Sequence[Section], outputs: Path) -> list[Path]:
    for section in sections:
        write_section(section, outputs)
    texts = {"html": _html(sections, outputs), "md": _markdown(sections), "tex": _latex(sections)}
    for suffix, text in texts.items():
        files.write_text(outputs / f"report.{suffix}", text)
    return [outputs / f"report.{suffix}" for suffix in texts]


def _markdown(sections: Sequence[Section]) -> str:
    parts = [f"# {TITLE}\n"]
    for section in sections:
        parts.append(table.markdown(section.table))
        parts += [f"![{section.name}]({picture_of(section)})\n"] if section.figure else []
    return "\n".join(parts)


def _latex(sections: Sequence[Section]) -> str:
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{array,booktabs,graphicx}",
        # Titles carry the papers' own numbers, so captions get none.
        r"\makeatletter\renewcommand{\@makecaption}[2]{\centering\textbf{#2}\par\medskip}",
        r"\makeatother",
        r"\begin{document}",
        rf"\section*{{{TITLE}}}",
    ]
    for section in sections:
        lines.append(rf"\input{{tables/{section.name}}}")
        if section.figure:
            size = r"width=\linewidth,height=0.5\textheight,keepaspectratio"
            lines.append(rf"\noindent\includegraphics[{size}]{{{picture_of(section)}}}")
        lines.append(r"\clearpage")
    return "\n".join([*lines, r"\end{document}", ""])


def _html(sections: Sequence[Section], outputs: Path) -> str:
    source = (resources.files("mrd.report.render") / "page.html").read_text(encoding="utf-8")
    pictures = {
        section.name: base64.b64encode((outputs / picture_of(section)).read_bytes()).decode()
        for section in sections
        if section.figure
    }
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return template.render(title=TITLE, sections=sections, pictures=pictures)
