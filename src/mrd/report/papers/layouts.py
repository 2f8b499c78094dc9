"""A table in its paper's own layout, with each of our lines above the paper's."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from importlib import resources
from itertools import pairwise, product
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from omegaconf import OmegaConf

from mrd.report import cells, notes, origins
from mrd.report.cells import Grid
from mrd.report.claims import Protocol
from mrd.report.comparison import Column
from mrd.report.render.table import Score, Table
from mrd.store import records
from mrd.store.records import Record

ABSENT, PAPER = "–", "paper"


class Layout(NamedTuple):
    """papers.yaml describes the fields. A row that is neither printed nor added is a user's."""

    number: str
    caption: str
    source: str
    printed: Mapping[str, str]
    added: Collection[str] = ()
    labels: Mapping[str, str] = MappingProxyType({})
    methods_in: Literal["rows", "columns"] = "rows"

    def means(self, place: int) -> dict[str, float]:
        """The paper's values in one of its columns, by row."""
        texts = {row: line.split()[place].partition("±")[0] for row, line in self.printed.items()}
        return {row: float(text) for row, text in texts.items() if text != ABSENT}

    def kept(self, grid: Grid) -> Grid:
        return grid.where(lambda run: run.row.partition(" (")[0] not in self.added)

    def table(
        self,
        grid: Grid,
        columns: Sequence[Column],
        settings: Sequence[str],
        remarks: Iterable[str] = (),
        scorer: Callable[[Record], str] = lambda run: "",
    ) -> Table:
        """`columns` starts with the paper's. The footnote names those settings and remarks."""
        grid, lines = self.kept(grid), []
        firsts = {run.row: run for run in grid.firsts}
        for row in grid.rows(self.printed):
            label = self.labels.get(row, row)
            if row in firsts:
                owner = "" if f"({origins.YOURS}" in row else "ours"
                scores = (column.score(grid, row) for column in columns)
                lines.append([label, ", ".join(filter(None, [owner, scorer(firsts[row])]))])
                lines[-1] += [score if isinstance(score, Score) else ABSENT for score in scores]
            if row in self.printed:
                texts = self.printed[row].split() + [ABSENT] * len(columns)
                lines.append([label, PAPER, *map(_quoted, texts, columns)])
        header = ["Method", "From", *(column.heading for column in columns)]
        if self.methods_in == "columns":
            header, lines = _transposed(header, lines)
        for line, before in pairwise(reversed(lines)):
            line[0] = "" if line[0] == before[0] else line[0]
        basis = _basis(grid, settings, remarks)
        footnote = " ".join([f"In italics: {self.source}.", basis, *notes.guesses(grid)])
        table = Table(self.caption, header, lines, [], number=self.number, footnote=footnote)
        return table._replace(methods_in=self.methods_in)


def _read(name: str) -> Any:
    text = (resources.files("mrd.report.papers") / name).read_text(encoding="utf-8")
    return OmegaConf.to_container(OmegaConf.create(text))


LAYOUTS = {name: Layout(**fields) for name, fields in _read("papers.yaml").items()}
PROTOCOLS = {name: Protocol(**fields) for name, fields in _read("protocols.yaml").items()}


def _quoted(text: str, column: Column) -> str:
    """The paper's values compete among themselves, and never with ours."""
    if text == ABSENT:
        return text
    sign, mean = records.direction(column.metric), float(text.partition("±")[0])
    return Score(text.replace("±", " ± "), sign * mean, PAPER if sign else None, is_quoted=True)


def _transposed(header: list[str], lines: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    methods, absent = [*dict.fromkeys(line[0] for line in lines)], [ABSENT] * len(header)
    by_method = {(line[0], line[1] == PAPER): line for line in lines}
    owners = origins.distinct(line[1] or origins.YOURS for line in lines if line[1] != PAPER)
    turned = []
    for (place, heading), source in product(enumerate(header[2:], 2), (owners, PAPER)):
        scores = [by_method.get((name, source == PAPER), absent)[place] for name in methods]
        turned += [[heading, source, *scores]] if {*scores} != {ABSENT} else []
    return ["", "From", *methods], turned


def _basis(grid: Grid, settings: Sequence[str], remarks: Iterable[str]) -> str:
    """What produced our numbers. Rows that differ in it from the first are named."""
    rows: dict[str, list[str]] = {}
    for row in grid.rows():
        ran = [cell for (name, _), cell in grid.cells.items() if name == row]
        firsts, counts = [cell[0] for cell in ran], " or ".join(map(str, sorted({*map(len, ran)})))
        budget = (
            f"{counts} seed{'s' * (counts != '1')} at budget={ran[0][0].config['budget']['name']}"
        )
        materials = (text for run in firsts for text in run.provenance["materials"])
        parts = [budget, origins.task_settings(firsts, settings)]
        parts += [text for text in materials if not text.startswith(origins.SCORED_WITH)]
        rows.setdefault(origins.distinct(parts), []).append(row)
    usual, *others = [*rows] or [cells.NOT_RUN]
    named = "".join(f" {', '.join(rows[basis])}: {basis}." for basis in others)
    return f"Ours: {origins.distinct([usual, *remarks])}.{named}"
