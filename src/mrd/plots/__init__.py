"""The pictures that tasks draw for one run and reports draw for many. None needs a display."""

from pathlib import Path

from matplotlib.figure import Figure

from mrd.plots.curves import PAPER_SEARCH_ERROR, feature_norms, robustness, solvers
from mrd.plots.points import Panel, embedding, grids, samples
from mrd.store import files

__all__ = ["PAPER_SEARCH_ERROR", "Panel", "embedding", "feature_norms", "grids", "robustness"]
__all__ += ["samples", "save", "solvers"]


def save(figure: Figure, path: Path) -> None:
    with files.atomic(path) as temporary:
        figure.savefig(temporary, dpi=110)
