"""The MRD paper's noise bounds, against measured changes."""

from mrd.report import cells
from mrd.report.render.table import Table
from mrd.store.records import Record

BOUNDS = {"linear": "Theorem 4.1", "kernel_entry": "Lemma 4.2", "kernel": "Theorem 4.3"}


def build(records: list[Record]) -> Table:
    runs = cells.group(records, lambda _: "all")["all"]
    lines = [
        [
            name,
            f"{max(cells.values(runs, f'{key}_share_of_bound')):.1%}",
            f"{max(cells.values(runs, f'{key}_violations')):.1%}",
        ]
        for key, name in BOUNDS.items()
    ]
    header = ["Bound", "Largest change, as a share of it", "Trials above it"]
    note = f"{cells.describe(runs[0].config['task'])}, with seeds {cells.seed_lists([runs])}."
    return Table(cells.title("Noise bounds", runs), header, lines, [note], [*map(cells.line, runs)])
