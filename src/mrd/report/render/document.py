"""The whole report as one file: Markdown, LaTeX, or HTML with its pictures inside."""

import base64
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from mrd.report.render import table

TITLE = "Reproduction of Mutual Regression Distance and Representation Subspace Distance"


class Section(NamedTuple):
    name: str  # Its files are called this.
    table: table.Table
    figure: Figure | None = None


def picture_of(section: Section) -> str:
    return f"figures/{section.name}.png"


def markdown(sections: Sequence[Section]) -> str:
    parts = [f"# {TITLE}\n"]
    for section in sections:
        parts.append(table.markdown(section.table))
        parts += [f"![{section.name}]({picture_of(section)})\n"] if section.figure else []
    return "\n".join(parts)


def latex(sections: Sequence[Section]) -> str:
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


def html(sections: Sequence[Section], pictures: Mapping[str, bytes]) -> str:
    """`pictures` has a PNG under the name of each section that has a figure."""
    source = (resources.files("mrd.report.render") / "page.html").read_text(encoding="utf-8")
    encoded = {name: base64.b64encode(picture).decode() for name, picture in pictures.items()}
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return template.render(title=TITLE, sections=sections, pictures=encoded)
