"""The files that a report leaves in the outputs folder, and how they are told from the user's."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from mrd import plots
from mrd.report.render import document, table
from mrd.report.render.document import TITLE, Report, Section
from mrd.store import files
from mrd.store.destinations import Destination, Recogniser, beginning

Contents = dict[Destination, bytes]


def write_sections(sections: Sequence[Section], outputs: Path) -> list[list[Path]]:
    """Writes each section's table in three formats, and its picture. Returns their paths."""
    contents = [_of_section(section, outputs) for section in sections]
    _write({place: content for part in contents for place, content in part.items()}, outputs)
    return [[place.path for place in part] for part in contents]


def write_report(report: Report, outputs: Path) -> list[Path]:
    """Writes the sections' files too, and returns those of the whole report."""
    contents: Contents = {}
    for section in report.sections:
        contents |= _of_section(section, outputs)
    pictures = {
        place.path.stem: content
        for place, content in contents.items()
        if place.path.suffix == ".png"
    }
    whole = {
        _place(outputs / "report.html", _is_report_page): document.html(report, pictures),
        _place(outputs / "report.md", _is_report_text): document.markdown(report),
        _place(outputs / "report.tex", _is_report_latex): document.latex(report),
    }
    _write(contents | {place: text.encode() for place, text in whole.items()}, outputs)
    return [place.path for place in whole]


def _write(contents: Mapping[Destination, bytes], outputs: Path) -> None:
    """One file that must be kept stops them all, so that no report is half old and half new."""
    for place in contents:
        place.check()
    files.mark_as_outputs(outputs)
    for place, content in contents.items():
        place.write(content)


def _place(path: Path, has_our_form: Recogniser) -> Destination:
    return Destination(path, has_our_form, alternative="rename it")


def _of_section(section: Section, outputs: Path) -> Contents:
    markdown, csv, latex = (
        outputs / "tables" / f"{section.name}.{suffix}" for suffix in ("md", "csv", "tex")
    )

    def has_our_table_beside_it() -> bool:
        """Numbers and pictures could be anyone's, so they count only in this company."""
        return latex.is_file() and _is_table_latex(latex)

    def is_table_data(path: Path) -> bool:
        return has_our_table_beside_it() and path.read_bytes().endswith(b"\r\n")

    def is_figure(path: Path) -> bool:
        return has_our_table_beside_it() and "Matplotlib version" in beginning(path)

    contents = {
        _place(markdown, _is_table_text): table.markdown(section.table).encode(),
        _place(csv, is_table_data): files.as_csv(section.table.data),
        _place(latex, _is_table_latex): table.latex(section.table, section.name).encode(),
    }
    if section.figure is not None:
        picture = _place(outputs / document.picture_of(section), is_figure)
        contents[picture] = plots.as_png(section.figure)
    return contents


def _is_report_page(path: Path) -> bool:
    return f"<title>{TITLE}</title>" in beginning(path)


def _is_report_text(path: Path) -> bool:
    return beginning(path).startswith(f"# {TITLE}\n\n**")


def _is_report_latex(path: Path) -> bool:
    """A paper that began as our report has lines besides the frame, its text and its files."""
    ours = r"\\(input\{tables/|noindent\\includegraphics|subsection\*|clearpage$)|.*\\par\\medskip$"
    others = [line for line in beginning(path, 10**6).split("\n") if not re.match(ours, line)]
    return others == [*document.LATEX_OPENING, *document.LATEX_ENDING]


def _is_table_text(path: Path) -> bool:
    form = r"\*\*.+\*\*\n\n\|.*\|\n(\| --- )+\|\n(\|.*\|\n)*\n(- .*\n)*"
    return bool(re.fullmatch(form, beginning(path, 10**6)))


def _is_table_latex(path: Path) -> bool:
    return bool(re.match(r"% Needs the packages .*graphicx\.\n\\begin\{table\}", beginning(path)))
