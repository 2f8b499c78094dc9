"""The files that a report leaves in the outputs folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mrd import plots
from mrd.report.render import document, latex, table
from mrd.report.render.document import Report, Section
from mrd.store import files
from mrd.store.destinations import Destination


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
        "report.html": document.html(report, pictures).encode(),
        "report.md": document.markdown(report).encode(),
        "report.tex": document.as_latex(report).encode(),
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
