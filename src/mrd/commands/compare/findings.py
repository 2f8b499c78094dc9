"""A comparison in the user's terms: their columns, and the places of their rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mrd.commands.compare.pair import Column, Pair
from mrd.comparison.columns import ALONE
from mrd.comparison.result import Comparison
from mrd.comparison.two_samples import compare

FORMAT = 1  # The version of what --json prints.
MOST_NAMED = 8
FEWEST_TO_SEPARATE = 10


def compared(pair: Pair, **options: Any) -> Comparison:
    """The comparison, by the user's columns. One with several features takes their top score."""
    x, y = pair.split(pair.points)
    found = compare(x, y, groups=pair.groups, standardise=pair.standardise, **options)
    owners = np.array(pair.owners, dtype=int)
    order = np.argsort(-found.column_scores[: len(owners)], kind="stable")
    best = order[np.unique(owners[order], return_index=True)[1]]
    others = found.column_partners[best]
    is_alone = (others == ALONE) | (owners[others] == owners[best])
    return replace(
        found,
        column_scores=found.column_scores[best],
        column_partners=np.where(is_alone, ALONE, owners[others]),
        column_names=tuple(column.name for column in pair.columns),
        notes=(*_notes(pair, found.differs), *pair.notes, *found.notes),
    )


def _listed(texts: list[str]) -> str:
    more = len(texts) - MOST_NAMED
    return "; ".join(texts[:MOST_NAMED]) + (f"; and {more:,} more" if more > 0 else "")


def _notes(pair: Pair, differs: bool) -> Iterator[str]:
    for name, words in zip("AB", pair.words, strict=False):
        if differs and words:
            yield f"Words typical of {name}: {', '.join(words)}."
    if apart := [column.name for column in pair.columns if _separates(pair, column)]:
        yield (
            f"The samples have no value in common in: {_listed(apart)}. If that is an id or a "
            "time, leave it out with --ignore."
        )
    if coded := {column.name: column.levels for column in pair.columns if column.levels}:
        yield f"Compared as categories: {_listed([*coded])}."
    if twice := [name for name, levels in coded.items() if _has_twins(levels)]:
        yield f"Categories that differ only in case or punctuation count apart: {_listed(twice)}."
    gaps = ((column.name, missing(pair, column)) for column in pair.columns)
    if counts := [f"{name} ({a:,} in A, {b:,} in B)" for name, (a, b) in gaps if a or b]:
        yield f"Missing values, whose pattern is compared too: {_listed(counts)}."
    if pair.left_out:
        yield f"Left out: {_listed([f'{name} {why}' for name, why in pair.left_out.items()])}."


def _has_twins(levels: Sequence[str]) -> bool:
    return len({level.casefold().strip(".,;: ") for level in levels}) < len(levels)


def _separates(pair: Pair, column: Column) -> bool:
    a, b = (side[~np.isnan(side)] for side in pair.split(column.values))
    if min(len(a), len(b)) < FEWEST_TO_SEPARATE:
        return False
    return not np.isin(a, b).any() if column.levels else a.max() < b.min() or b.max() < a.min()


def missing(pair: Pair, column: Column) -> list[int]:
    return [int(side.sum()) for side in pair.split(np.isnan(column.values))]


def ranked(scores: np.ndarray) -> list[int]:
    return np.argsort(-scores, kind="stable").tolist()


def as_data(pair: Pair, result: Comparison) -> dict[str, Any]:
    """Every finding in a form fit for JSON, with columns and rows in order of falling score."""
    names, partners = result.column_names, result.column_partners
    columns = [
        {
            "name": names[k],
            "score": float(result.column_scores[k]),
            "in_relation_to": None if partners[k] == ALONE else names[partners[k]],
            "kind": "categories" if pair.columns[k].levels else "numbers",
            "missing": missing(pair, pair.columns[k]),
        }
        for k in ranked(result.column_scores)
    ]
    samples = [
        {
            "path": str(one.path),
            "size": len(scores),
            "rows": [{"place": one.places[k], "score": float(scores[k])} for k in ranked(scores)],
        }
        for one, scores in zip(pair.samples, (result.x_scores, result.y_scores), strict=True)
    ]
    keys = ("differs", "p_value", "level", "permutations", "statistics", "notes")
    return (
        {"format": FORMAT}
        | {key: getattr(result, key) for key in keys}
        | {"columns": columns, "left_out": dict(pair.left_out), "a": samples[0], "b": samples[1]}
    )
