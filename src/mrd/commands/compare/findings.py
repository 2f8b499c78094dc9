"""A comparison in the user's terms: their columns, and the places of their rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from mrd._core.errors import as_flag
from mrd.commands.compare.pair import Pair
from mrd.comparison.changes import ALONE
from mrd.comparison.procedure import Procedure
from mrd.comparison.result import Comparison, missing_counts

FORMAT = 1  # The version of what --json prints.


def compared(pair: Pair, **options: Any) -> Comparison:
    procedure = Procedure(standardise=pair.standardise, **options)
    result = procedure.compare(pair.samples, pair.groups, as_flag)
    typical = [
        f"Words typical of {name}: {', '.join(words)}."
        for name, words in zip("AB", pair.words, strict=False)
        if result.differs and words
    ]
    count = len(pair.samples.columns)  # An encoder's features mean nothing one by one.
    return replace(
        result,
        column_scores=result.column_scores[:count],
        column_partners=result.column_partners[:count],
        column_names=result.column_names[:count],
        notes=(*typical, *pair.notes, *result.notes),
    )


def ranked(scores: np.ndarray) -> list[int]:
    return np.argsort(-scores, kind="stable").tolist()


def of_columns(pair: Pair, result: Comparison) -> list[dict[str, Any]]:
    names, partners, samples = result.column_names, result.column_partners, pair.samples
    return [
        {
            "name": names[k],
            "score": float(result.column_scores[k]),
            "in_relation_to": None if partners[k] == ALONE else names[partners[k]],
            "kind": "categories" if samples.columns[k].levels else "numbers",
            "missing": missing_counts(samples, samples.columns[k]),
        }
        for k in ranked(result.column_scores)
    ]


def as_data(pair: Pair, result: Comparison) -> dict[str, Any]:
    """Every finding in a form fit for JSON, with columns and rows in order of falling score."""
    a, b = (
        {
            "path": str(source.path),
            "size": len(scores),
            "rows": [{"place": source.place(k), "score": float(scores[k])} for k in ranked(scores)],
        }
        for source, scores in zip(pair.sources, (result.x_scores, result.y_scores), strict=True)
    )
    keys = ("effect_interval", "differs", "p_value", "level", "permutations", "statistics", "notes")
    kinds = result.column_kinds.items()
    return {
        "format": FORMAT,
        "effect": None if np.isnan(result.effect) else result.effect,
        **{key: getattr(result, key) for key in keys},
        "verdict": result.verdict,
        "obstacle": result.obstacle or None,
        "columns": of_columns(pair, result),
        "column_kinds": {name: {"kind": kind, "reason": why} for name, (kind, why) in kinds},
        "lost_columns": result.lost_columns,
        "left_out": {
            **pair.samples.lost,
            **{column.name: column.reason for column in pair.samples.left_out},
        },
        "a": a,
        "b": b,
    }
