"""Two tables, whose columns are matched by name."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mrd._core.errors import UserError
from mrd.commands.compare.pair import Options, Pair, Source
from mrd.comparison import frames
from mrd.tables.spelling import key, text_of
from mrd.tables.table import Table


def read(tables: Sequence[Table], options: Options) -> Pair:
    both = [*map(frames.flattened, tables)]
    names = [sorted(map(key, table.names)) for table in both]
    for table in both:
        # Years may be a header, but then both files have the same ones.
        if table.may_lack_header and (names[0] != names[1] or not table.frame.columns.is_unique):
            raise UserError(
                f"{table.source}: the first row looks like data. For files without a header, pass "
                "--no-header. If it is a header, name its columns in --columns."
            )
        for place, name in enumerate(table.names[1:], 1):
            if not name and not options.columns:
                raise UserError(
                    f"{table.source}: column {place + 1} has no name. Give it one, or if this is "
                    "not the header, name its columns with --columns."
                )
    samples, groups = frames.matched(both)
    # What is left out or doubtful is often names and addresses, so its cells go no further.
    shown = [column.name for column in samples.columns if not column.may_be]
    sources = [
        Source(Path(table.source), table.place, partial(_row, table, shown)) for table in both
    ]
    return Pair(sources, samples, not options.same_unit, groups=groups)


def _row(table: Table, names: Sequence[str], index: int) -> dict[str, str]:
    row = table.frame.iloc[index].dropna()
    return {name: text_of(row.get([*table.alike(name), ""][0], "")) for name in names}
