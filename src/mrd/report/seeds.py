"""Saying which seeds a table's cells have, where some may have fewer than the rest."""

from collections import Counter
from collections.abc import Iterable, Mapping

from mrd.store.records import Record

# The ragged cells of a large sweep would bury a table's notes. Its CSV has every run.
MOST_NAMED = 8


def of_cell(runs: Iterable[Record]) -> str:
    return ", ".join(map(str, sorted(run.config["seed"] for run in runs)))


def of_table(cells: Mapping[tuple[str, str], Iterable[Record]]) -> str:
    """The usual seeds and the exceptions, as in "0, 1, 2 (but 0, 1 for MMD; 0 on Reuters)".

    The cells are by row and column. Those without runs are left out.
    """
    seeds = {place: found for place, runs in cells.items() if (found := of_cell(runs))}
    counts = Counter(seeds.values())
    usual = max(counts, key=lambda found: (counts[found], len(found)), default="")
    exceptions = [
        (found, name) for found in sorted(counts.keys() - {usual}) for name in _places(seeds, found)
    ]
    if not exceptions:
        return usual
    named: dict[str, list[str]] = {}
    for found, name in exceptions[:MOST_NAMED]:
        named.setdefault(found, []).append(name)
    parts = [f"{found} {', '.join(names)}" for found, names in named.items()]
    if unnamed := exceptions[MOST_NAMED:]:
        parts.append(f"and {len(unnamed)} more")
    return f"{usual} (but {'; '.join(parts)})"


def _places(seeds: Mapping[tuple[str, str], str], wanted: str) -> list[str]:
    """Where the cells have these seeds. A whole column or row is named once."""
    others = [place for place, found in seeds.items() if found != wanted]
    mixed_rows, mixed_columns = {row for row, _ in others}, {column for _, column in others}
    names = []
    for row, column in (place for place, found in seeds.items() if found == wanted):
        if column and column not in mixed_columns:
            row = ""
        elif row and row not in mixed_rows:
            column = ""
        names.append(" ".join(filter(None, [row and f"for {row}", column and f"on {column}"])))
    return [*dict.fromkeys(names)]
