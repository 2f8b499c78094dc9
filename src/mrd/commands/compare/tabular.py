"""Two tables, whose columns are matched by name."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mrd._core.errors import UserError
from mrd.commands.compare.pair import Column, Options, Pair, Sample, of_columns
from mrd.readers import cells, coordinates, headers, labels, tables
from mrd.readers.tables import UserTable

log = logging.getLogger(__name__)


def read_table(path: Path, options: Options) -> UserTable:
    named = [options.text, options.group, *options.columns, *options.categorical, *options.ignore]
    table = tables.read(
        path, options.encoding, options.separator, named, options.sheet, not options.no_header
    )
    # pandas and R write the rows' numbers first, under no name.
    for place, name in (one for one in enumerate(table.names) if one[0] and not one[1].strip()):
        key = f"{name} ({place + 1})" if name in table.names[:place] else name
        if any(headers.is_filled(row.get(key)) for row in table.rows):
            raise UserError(
                f"{path}: column {place + 1} has no name. Give it one, or if this is not the "
                "header, name its columns with --columns."
            )
    return table


def groups(table: UserTable, options: Options) -> list[str]:
    if options.group is None:
        return []
    found = labels.spelt_alike(table.texts(options.group, "--group"))
    if twins := labels.twins(found):
        # Groups are often people, so the warning gives places and no names.
        first, second = (table.place(found.index(name)) for name in twins)
        log.warning(
            "%s: the groups in %s and %s look alike, and count as different.",
            table.path,
            first,
            second,
        )
    if "" in found:
        raise UserError(f"{table.where(found.index(''))}: the group, {options.group!r}, is empty.")
    return found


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
    # What is left out is often names and addresses, so its cells go no further than here.
    samples = [_sample(table, [column.name for column in columns]) for table in both]
    return of_columns(samples, columns, options)._replace(
        left_out=left_out, groups=(a, b) if a else None
    )


def _own_name(table: UserTable, name: str) -> str | None:
    """Letter case and outer spaces count only where they tell a table's columns apart."""
    alike = (one for one in table.names if headers.key(one) == headers.key(name))
    return name if name in table.names else next(alike, None)


def _sample(table: UserTable, names: Sequence[str]) -> Sample:
    own = {name: found for name in names if (found := _own_name(table, name))}

    def content(index: int) -> dict[str, str]:
        row = table.rows[index]
        return {
            name: labels.as_text(row[key]) for name, key in own.items() if row.get(key) is not None
        }

    return Sample(table.path, [*map(table.place, range(len(table.rows)))], content)


def _is_among(name: str, wanted: Sequence[str | None]) -> bool:
    return any(one is not None and headers.key(one) == headers.key(name) for one in wanted)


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
                lacking[0].column(name, f"--{option}")  # This raises, and lists the columns.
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
    """The column's values, or the reason that it is left out. A named one is kept if it can be."""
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
            counts = all(map(coordinates.counts_up, found))
            return "numbers the rows" if counts and not is_named else Column(name, values)
        if 2 * read >= len(present) and len({*present}) > cells.MOST_LEVELS:
            raise _stray(both, sides, found, name)
    if not is_named and all(map(cells.DATE.fullmatch, present)):
        return "holds dates"
    if not is_named and len({*present}) > max(cells.MOST_LEVELS, len(present) / 2):
        return "holds names or free text"
    return Column(name, *cells.categories(pooled))


def _numbers(table: UserTable, side: list[str], name: str, options: Options) -> np.ndarray:
    try:
        return cells.numbers(side, options.decimal, table.usual_decimal)
    except cells.Ambiguous as error:
        (place,) = error.args
        raise UserError(
            f"{table.where(place)}: in {name!r}, the mark in {side[place]!r} "
            "may be decimal or between thousands. Name the decimal one: --decimal . or --decimal ,"
        ) from None


def _stray(
    both: Sequence[UserTable], sides: list[list[str]], found: list[np.ndarray], name: str
) -> UserError:
    where, cell = next(
        (table.where(index), cell)
        for table, side, values in zip(both, sides, found, strict=True)
        for index, (cell, value) in enumerate(zip(side, values, strict=True))
        if cell and not np.isfinite(value)
    )
    return UserError(
        f"{where}: {name!r} holds {cell[:40]!r} among numbers. Mend or remove "
        "it, name it with --missing, or name the column with --categorical or --ignore."
    )
