"""Two tables, whose columns are matched by name."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mrd._core.errors import UserError
from mrd.datasets import tables
from mrd.datasets.tables import UserTable
from mrd.samples import cells
from mrd.samples.pair import Column, Options, Pair, Sample, of_columns

FEWEST_ROWS_TO_COUNT = 5  # in which a column is taken for the rows' numbers


def read_table(path: Path, options: Options) -> UserTable:
    table = tables.read(path, options.encoding, options.separator)
    if options.no_header:
        names = [str(number + 1) for number in range(len(table.names))]
        rows: list[Sequence[object]] = [table.names, *([*row.values()] for row in table.rows)]
        named = [dict[str, object](zip(names, row, strict=False)) for row in rows]
        return table._replace(names=names, rows=named, lines=[table.lines[0] - 1, *table.lines])
    # pandas and R write the rows' numbers first, under no name.
    for place, name in (one for one in enumerate(table.names) if one[0] and not one[1].strip()):
        key = f"{name} ({place + 1})" if name in table.names[:place] else name
        if any(str(row.get(key, "")).strip() for row in table.rows):
            raise UserError(
                f"{path}: column {place + 1} has no name. The header must come first, with no "
                "title above it."
            )
    return table


def groups(table: UserTable, options: Options) -> list[str]:
    if options.group is None:
        return []
    labels = [label.strip() for label in table.texts(options.group, "--group")]
    if "" in labels:
        line = table.lines[labels.index("")]
        raise UserError(f"{table.path}, line {line}: the group, {options.group!r}, is empty.")
    return labels


def read(paths: Sequence[Path], options: Options) -> Pair:
    both = [read_table(path, options) for path in paths]
    a, b = (groups(table, options) for table in both)
    names, left_out = _matched(both, options)
    columns = []
    for name in names:
        if isinstance(found := _column(both, name, options), Column):
            columns.append(found)
        else:
            left_out[name] = found
    if not columns:
        reasons = "; ".join(f"{name!r} {why}" for name, why in [*left_out.items()][:12])
        raise UserError(
            f"No column can be compared: {reasons}. For a column of documents use --text, and for "
            "files without a header --no-header."
        )
    shown = [*left_out, *(column.name for column in columns)]
    samples = [_sample(table, shown) for table in both]
    return of_columns(samples, columns, options)._replace(
        left_out=left_out, groups=(a, b) if a else None
    )


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _own_name(table: UserTable, name: str) -> str | None:
    """Letter case and outer spaces count only where they tell a table's columns apart."""
    alike = (one for one in table.names if _key(one) == _key(name))
    return name if name in table.names else next(alike, None)


def _sample(table: UserTable, names: Sequence[str]) -> Sample:
    own = {name: found for name in names if (found := _own_name(table, name))}

    def content(index: int) -> dict[str, str]:
        row = table.rows[index]
        return {name: str(row[key]) for name, key in own.items() if row.get(key) is not None}

    return Sample(table.path, [f"line {line}" for line in table.lines], content)


def _is_among(name: str, wanted: Sequence[str | None]) -> bool:
    return any(one is not None and _key(one) == _key(name) for one in wanted)


def _matched(both: Sequence[UserTable], options: Options) -> tuple[list[str], dict[str, str]]:
    """The columns to look at, under A's names; and the others, with the reason."""
    a, b = ([*dict.fromkeys(name for name in table.names if name.strip())] for table in both)
    if a != b and not np.isnan(cells.numbers(a + b, ".", ".")).any():
        raise UserError(
            "The headers differ and hold only numbers. For files without, use --no-header."
        )
    for option in ("columns", "categorical", "ignore"):
        for name in getattr(options, option):
            lacking = [table for table in both if _own_name(table, name) is None]
            if len(lacking) > (option == "ignore"):
                lacking[0].column(name, f"--{option}")  # which raises, and lists those there are
    partners = {name: _own_name(both[1], name) for name in a}
    partners |= {name: None for name in a if partners[name] != name and partners[name] in a}
    left_out = {name: "is only in A" for name in a if partners[name] is None}
    left_out |= {name: "is only in B" for name in b if name not in partners.values()}
    left_out |= {name: "names the groups" for name in a if _is_among(name, [options.group])}

    def is_wanted(name: str) -> bool:
        is_chosen = not options.columns or _is_among(name, options.columns)
        return is_chosen and not _is_among(name, options.ignore)

    shared = [name for name in a if name not in left_out and is_wanted(name)]
    return shared, {name: why for name, why in left_out.items() if is_wanted(name)}


def _column(both: Sequence[UserTable], name: str, options: Options) -> Column | str:
    """Or why it is left out. Columns that the user names are kept if they can be."""
    own = [table.column(_own_name(table, name), "") for table in both]
    try:
        raw = [table.texts(one, "") for table, one in zip(both, own, strict=True)]
    except UserError:
        return "holds lists or objects"
    sides = [cells.cleaned(side, options.missing) for side in raw]
    pooled = sides[0] + sides[1]
    if not (present := [*filter(None, pooled)]):
        return "is empty"
    is_named = _is_among(name, [*options.columns, *options.categorical])
    if not _is_among(name, options.categorical):
        found = [_numbers(*one, name, options) for one in zip(both, sides, strict=True)]
        read = np.isfinite(values := np.concatenate(found)).sum()
        if read == len(present):
            counts = all(map(_counts_up, found))
            return "numbers the rows" if counts and not is_named else Column(name, values)
        if 2 * read >= len(present) and len({*present}) > cells.MOST_LEVELS:
            raise _stray(both, sides, found, name)
    if not is_named and all(map(cells.DATE.fullmatch, present)):
        return "holds dates"
    if not is_named and len({*present}) > max(cells.MOST_LEVELS, len(present) / 2):
        return "holds names or free text"
    return Column(name, *cells.categories(pooled))


def _counts_up(values: np.ndarray) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return len(steps) + 1 >= FEWEST_ROWS_TO_COUNT and bool((steps == 1).all())


def _numbers(table: UserTable, side: list[str], name: str, options: Options) -> np.ndarray:
    try:
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        return cells.numbers(side, options.decimal, "," if table.separator == ";" else ".")
    except cells.Ambiguous as error:
        (place,) = error.args
        raise UserError(
            f"{table.path}, line {table.lines[place]}: in {name!r}, the mark in {side[place]!r} "
            "may be decimal or between thousands. Name the decimal one: --decimal . or --decimal ,"
        ) from None


def _stray(
    both: Sequence[UserTable], sides: list[list[str]], found: list[np.ndarray], name: str
) -> UserError:
    table, line, cell = next(
        (table, line, cell)
        for table, side, values in zip(both, sides, found, strict=True)
        for line, cell, value in zip(table.lines, side, values, strict=True)
        if cell and not np.isfinite(value)
    )
    return UserError(
        f"{table.path}, line {line}: {name!r} holds {cell[:40]!r} among numbers. Mend or remove "
        "it, name it with --missing, or name the column with --categorical or --ignore."
    )
