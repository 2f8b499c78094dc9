"""The pictures that tasks draw for one run and reports draw for many. None needs a display."""

import io
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from mrd.plots.curves import (
    PAPER_SEARCH_ERROR,
    by_setting,
    error_map,
    feature_norms,
    robustness,
    solvers,
)
from mrd.plots.estimates import ForestRow, Marks, Measured, Scores, forest, shares, side_by_side
from mrd.plots.points import Panel, embedding, grids, predictions, samples
from mrd.store import files

__all__ = ["PAPER_SEARCH_ERROR", "Panel", "embedding", "feature_norms", "grids", "robustness"]
__all__ += ["ForestRow", "Marks", "Measured", "Scores", "forest", "shares", "side_by_side"]
__all__ += ["as_pdf", "as_png", "error_map"]
__all__ += ["by_setting", "predictions", "samples", "save", "solvers"]


def as_png(figure: Figure) -> bytes:
    figure.savefig(content := io.BytesIO(), format="png", dpi=110)
    return content.getvalue()


def as_pdf(figure: Figure) -> bytes:
    """Publishers refuse Type 3 fonts, and without a date the same figure gives the same file."""
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(content := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return content.getvalue()


def save(figure: Figure, path: Path) -> None:
    files.write_bytes(path, as_png(figure))
