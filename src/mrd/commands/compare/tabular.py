"""Two tables, whose columns are matched by name."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mrd._core.errors import UserError
from mrd.columns.spelling import as_text, key
from mrd.columns.table import Table
from mrd.commands.compare.pair import Options, Pair, Source
from mrd.comparison import frames
from mrd.readers import tables


def read(paths: Sequence[Path], options: Options) -> Pair:
    settings = options.encoding, options.separator, options.named, options.sheet
    both = [tables.read(path, *settings, header=not options.no_header) for path in paths]
    names = [sorted(map(key, table.names)) for table in both]
    for table in both:
        # Years may be a header, but then both files have the same ones.
        if table.may_lack_header and (names[0] != names[1] or not table.frame.columns.is_unique):
            raise UserError(
                f"{table.source}: the first row looks like data. For files without a header, pass "
                "--no-header. If it is a header, name its columns in --columns."
            )
        for place, name in enumerate(table.names[1:], 1):
            if not name and as_text(table.frame.iloc[:, place]).str.strip().str.len().sum():
                raise UserError(
                    f"{table.source}: column {place + 1} has no name. Give it one, or if this is "
                    "not the header, name its columns with --columns."
                )
    samples, groups = frames.matched(both, options.hints)
    # What is left out is often names and addresses, so its cells go no further than here.
    shown = [column.name for column in samples.columns]
    sources = [Source(Path(one.source), one.place, partial(_row, one, shown)) for one in both]
    return Pair(sources, samples, not options.same_unit, groups=groups)


def _row(table: Table, names: Sequence[str], index: int) -> dict[str, str]:
    row = table._replace(frame=table.frame.iloc[[index]])
    return {name: row.texts(name, "").iloc[0] for name in names}
