"""The pictures that tasks draw for one run and reports draw for many. None needs a display."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from mrd.plots.curves import PAPER_SEARCH_ERROR, feature_norms, robustness, solvers
from mrd.plots.points import Panel, embedding, grids, samples
from mrd.store import files

__all__ = ["PAPER_SEARCH_ERROR", "Panel", "embedding", "feature_norms", "grids", "robustness"]
__all__ += ["as_png", "samples", "save", "solvers"]


def as_png(figure: Figure) -> bytes:
    figure.savefig(content := io.BytesIO(), format="png", dpi=110)
    return content.getvalue()


def save(figure: Figure, path: Path) -> None:
    files.write_bytes(path, as_png(figure))
