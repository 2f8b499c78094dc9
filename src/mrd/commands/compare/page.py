"""A comparison as one HTML file, with its pictures inside."""

import base64
import io
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from mrd.commands.compare import findings, picture
from mrd.commands.compare.pair import Column, Pair, Sample
from mrd.comparison.result import Comparison, printable
from mrd.readers import pictures
from mrd.readers.pictures import Picture
from mrd.store.destinations import beginning

MOST_COLUMNS, MOST_ROWS, MOST_CELLS = 50, 12, 8
THUMBNAIL = (160, 160)


def html(pair: Pair, result: Comparison) -> str:
    data, order = findings.as_data(pair, result), findings.ranked(result.column_scores)
    columns = [
        found | {"summaries": _summaries(pair, pair.columns[k])}
        for k, found in zip(order[:MOST_COLUMNS], data["columns"], strict=False)
    ]
    cells = [column["name"] for column in columns[:MOST_CELLS]]
    unusual = [
        [_shown(sample, k, scores[k]) for k in findings.ranked(scores)[:MOST_ROWS]]
        for sample, scores in zip(pair.samples, (result.x_scores, result.y_scores), strict=True)
    ]
    source = (resources.files("mrd.commands.compare") / "page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["short"] = printable
    return environment.from_string(source).render(
        result=result,
        lines=str(result).splitlines()[1:],
        data=data,
        columns=columns,
        cells=cells,
        unusual=unusual,
        picture=_encoded(picture.svg(pair, result).encode()),
        colours=picture.COLOURS,
    )


def is_ours(path: Path) -> bool:
    """Whether the file is a page of ours, which always describes its picture in these words."""
    return 'alt="The two samples, A in blue and B in orange"' in beginning(path, 10**5)


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _shown(sample: Sample, row: int, score: float) -> dict[str, Any]:
    content, shown = sample.content(row), {"place": sample.places[row], "score": score}
    if isinstance(content, Picture):
        (image := pictures.decode(content)).thumbnail(THUMBNAIL)
        image.save(stored := io.BytesIO(), "jpeg", quality=85)
        return shown | {"image": _encoded(stored.getvalue())}
    return shown | {"cells" if isinstance(content, Mapping) else "text": content}


def _summaries(pair: Pair, column: Column) -> list[str]:
    """The median and quartiles, or the shares of the categories that changed most."""
    sides = pair.split(column.values)
    if column.levels:
        a, b = map(column.shares, sides)
        chosen = findings.ranked(abs(a - b))[:3]
        return [
            ", ".join(f"{printable(column.levels[k], 24)} {side[k]:.0%}" for k in chosen)
            for side in (a, b)
        ]
    return [_quartiles(side[~np.isnan(side)]) for side in sides]


def _quartiles(values: np.ndarray) -> str:
    if not len(values):
        return ""
    low, middle, high = (
        f"{one:,.0f}" if 1000 <= abs(one) < 1e15 else f"{one:.4g}"
        for one in np.quantile(values, [0.25, 0.5, 0.75], method="nearest")
    )
    return f"{middle} ({low} to {high})"
