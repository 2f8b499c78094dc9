"""A comparison as one HTML file, with its pictures inside."""

import base64
import io
from collections.abc import Mapping
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from mrd.commands.compare import findings, picture
from mrd.commands.compare.pair import Pair, Source
from mrd.comparison.result import Comparison, printable
from mrd.readers import pictures
from mrd.readers.pictures import Picture
from mrd.tables.column import Column

MOST_COLUMNS, MOST_ROWS, MOST_CELLS = 50, 12, 8
THUMBNAIL = (160, 160)


def html(pair: Pair, result: Comparison) -> str:
    described, order = findings.of_columns(pair, result), findings.ranked(result.column_scores)
    columns = [
        finding | {"summaries": _summaries(pair, pair.samples.columns[k])}
        for k, finding in zip(order[:MOST_COLUMNS], described, strict=False)
    ]
    shown = [pair.samples.columns[k] for k in order if not pair.samples.columns[k].may_be]
    cells = [column.name for column in shown[:MOST_CELLS]]
    unusual = [
        [_shown(source, k, scores[k]) for k in findings.ranked(scores)[:MOST_ROWS]]
        for source, scores in zip(pair.sources, (result.x_scores, result.y_scores), strict=True)
    ]
    lines = str(result).splitlines()[1:]
    source = (resources.files("mrd.commands.compare") / "page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["short"] = printable
    return environment.from_string(source).render(
        result=result,
        lines=lines[: len(lines) - len(result.notes)],
        notes=lines[len(lines) - len(result.notes) :],
        paths=[str(source.path) for source in pair.sources],
        count=len(described),
        columns=columns,
        cells=cells,
        unusual=unusual,
        picture=_encoded(picture.svg(pair, result).encode()),
        colours=picture.COLOURS,
    )


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _shown(source: Source, row: int, score: float) -> dict[str, Any]:
    content, shown = source.content(row), {"place": source.place(row), "score": score}
    if isinstance(content, Picture):
        (image := pictures.decode(content)).thumbnail(THUMBNAIL)
        image.save(stored := io.BytesIO(), "jpeg", quality=85)
        return shown | {"image": _encoded(stored.getvalue())}
    return shown | {"cells" if isinstance(content, Mapping) else "text": content}


def _summaries(pair: Pair, column: Column) -> list[str]:
    """The median and quartiles, or the shares of the categories that changed most."""
    sides = pair.samples.split(column.values)
    if column.levels:
        a, b = (picture.shares(column, side) for side in sides)
        chosen = findings.ranked(abs(a - b))[:3]
        return [
            ", ".join(f"{printable(column.levels[k], 24)} {side[k]:.0%}" for k in chosen)
            for side in (a, b)
        ]
    return [_quartiles(side[~np.isnan(side)], column) for side in sides]


def _quartiles(values: np.ndarray, column: Column) -> str:
    if not len(values):
        return ""
    low, middle, high = (
        picture.written(quartile, column)
        for quartile in np.quantile(values, [0.25, 0.5, 0.75], method="nearest")
    )
    return f"{middle} ({low} to {high}) {printable(column.unit)}".strip()
