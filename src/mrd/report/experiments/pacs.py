"""Our own table: adaptation between the four domains of PACS."""

from itertools import permutations
from statistics import fmean

from matplotlib.figure import Figure

from mrd.report import cells, intervals, origins, pictures, seeds
from mrd.report.cells import Grid
from mrd.report.render.table import Table

TRANSFERS = {
    ("pacs", source, target): f"{source[0].upper()}→{target[0].upper()}"
    for source, target in permutations(("photo", "art_painting", "cartoon", "sketch"), 2)
}
DEVELOPED_ON = ("P→A", "P→C", "A→S", "C→P")
OTHERS = [name for name in TRANSFERS.values() if name not in DEVELOPED_ON]
LINEAR, NETWORK, OURS = "Linear, source only", "Source only", "AdaptedClassifier"
ROWS = (LINEAR, NETWORK, "MMD", "MRD", "Subspace alignment", "Entropic transport", OURS)
COMPARISONS = (*((OURS, other) for other in ROWS[:-1]), ("MRD", "MMD"), ("MRD", NETWORK))

column = cells.data_column(TRANSFERS)


def build(grid: Grid) -> tuple[Table, Figure | None]:
    rows, names = grid.rows(ROWS), grid.columns(TRANSFERS.values())
    groups = {name + ("†" if name in DEVELOPED_ON else ""): [name] for name in names}
    groups |= {"All twelve": [*TRANSFERS.values()], "The other eight": OTHERS}
    lines = [
        [row, *(cells.average(grid.line(row, members), "accuracy") for members in groups.values())]
        for row in rows
    ]
    notes = [
        "P is photos, A paintings, C cartoons and S sketches. Mean ± standard deviation over "
        f"seeds {seeds.of_table(grid.cells)}. No run reads a target label.",
        f"† The settings of skada's two methods, and most of {OURS}'s, were chosen on these "
        "labels. Its rule for which guesses to trust was chosen with all twelve in view. The "
        "networks have the settings of Table 3.",
        f"Materials: {origins.materials(grid.firsts)}.",
    ]
    data = [cells.line(run, method=run.row, transfer=column(run)) for run in grid.runs]
    title = origins.title("Accuracy on PACS", grid.runs)
    panel = pictures.panel(grid, [*TRANSFERS.values()], "accuracy")
    picture = pictures.of({"Accuracy over the twelve transfers": panel})
    return Table(title, ["Method", *groups], lines, notes, data), picture


def differences(grid: Grid) -> Table | None:
    """Leads over the transfers, since seeds alone would say nothing about other domains."""
    lines = []
    for one, other in COMPARISONS:
        pairs = [
            [cells.values(grid.cell(row, name), "accuracy") for row in (one, other)]
            for name in TRANSFERS.values()
        ]
        if all(ours and theirs for ours, theirs in pairs):
            leads = [fmean(ours) - fmean(theirs) for ours, theirs in pairs]
            lead = f"{intervals.mean(leads).interval():+.3f}"
            lines.append([one, other, lead, f"{min(leads):+.3f}", f"{max(leads):+.3f}"])
    if not lines:
        return None
    header = ["Method", "Against", "Mean lead", "Least", "Greatest"]
    data = [dict[str, object](zip(header, line, strict=True)) for line in lines]
    note = (
        f"Brackets hold a {intervals.CONFIDENCE:.0%} t interval over the twelve transfers. They "
        "share four domains, so it is somewhat too narrow."
    )
    return Table(origins.title("Leads in accuracy on PACS", grid.runs), header, lines, [note], data)
