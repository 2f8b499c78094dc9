"""Our own table: adaptation between the four domains of PACS."""

from itertools import permutations

from mrd.report import cells, comparison
from mrd.report.cells import Grid
from mrd.report.claims import Experiment
from mrd.report.comparison import Column
from mrd.report.render.table import Table

TRANSFERS = {
    ("pacs", source, target): f"{source[0].upper()}→{target[0].upper()}"
    for source, target in permutations(("photo", "art_painting", "cartoon", "sketch"), 2)
}
DEVELOPED_ON = ("P→A", "P→C", "A→S", "C→P")
LINEAR, NETWORK, OURS = "Linear, source only", "Source only", "AdaptedClassifier"
ROWS = (LINEAR, NETWORK, "MMD", "MRD", "Subspace alignment", "Entropic transport", OURS)
COMPARISONS = (*((OURS, other) for other in ROWS[:-1]), ("MRD", "MMD"), ("MRD", NETWORK))

column = cells.data_column(TRANSFERS)


def tables(grid: Grid) -> dict[str, Table | None]:
    twelve = Column("All twelve", [*TRANSFERS.values()], "accuracy")
    groups = comparison.each(grid.columns(twelve.data), marked=DEVELOPED_ON)
    shown = [*comparison.columns(groups, {"": "accuracy"}), twelve]
    eight = [name for name in twelve.data if name not in DEVELOPED_ON]
    shown.append(Column("The other eight", eight, "accuracy"))
    notes = [
        "P is photos, A paintings, C cartoons and S sketches. No run reads a target label.",
        f"† The settings of skada's two methods, and most of {OURS}'s, were chosen on these "
        "labels. Its test of whether to adapt was chosen with all twelve in view. The "
        "networks have the settings of Table 3.",
    ]
    table = comparison.of_scores("Accuracy on PACS", grid, ROWS, shown, *notes)
    figures = comparison.picture({"Accuracy over the twelve transfers": twelve.panel(grid)})
    # Seeds alone would say nothing about other domains, so the transfers are the repeats.
    leads = [twelve._replace(heading="Accuracy", is_pooled=True)]
    note = "It is over the transfers. They share four domains, so it is somewhat too narrow."
    return {
        "": table._replace(figures=figures),
        "-differences": comparison.of_leads("Leads on PACS", grid, COMPARISONS, leads, note),
    }


_TITLE = "Adapting between photos, paintings, cartoons and sketches"
EXPERIMENTS = (Experiment("pacs", _TITLE, "Adaptation", column, tables, ("method", "transfer")),)
