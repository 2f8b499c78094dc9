"""Which rows the test uses, and which of them move together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import combine_pvalues

from mrd.comparison import pooling
from mrd.comparison.dependence import copies, series, subjects
from mrd.comparison.pooling import Pool
from mrd.comparison.samples import Samples


class Plan(NamedTuple):
    samples: Samples  # without copies
    pool: Pool  # of those samples
    groups: np.ndarray  # Each row's group, or −1 if the row takes no part.
    notes: tuple[str, ...] = ()  # What was done, in sentences.
    is_grouped: bool = False  # Whether groups were found that the user did not name.


def detected(samples: Samples, standardise: bool) -> Plan:
    """Rows that show no dependence are left as they are, each in a group of its own."""
    notes = []
    if not (is_kept := copies.originals(samples)).all():
        of_x, of_y = (np.sum(~side) for side in samples.split(is_kept))
        notes.append(f"Copies of other rows were set aside: {of_x:,} in A and {of_y:,} in B.")
        samples = samples.take(is_kept)
    pool = pooling.pooled(samples, standardise)
    groups, note = _grouped(samples, pool)
    return Plan(samples, pool, groups, (*notes, *filter(None, [note])), bool(note))


def of_free_columns(plan: Plan, standardise: bool) -> Plan | None:
    """A plan for the columns in which a group's rows are no more alike than any, if it has some.

    One autocorrelated column can reduce a sample to a few groups, and so cost the test its power.
    The independent columns are therefore tested a second time, row by row.
    """
    chances = subjects.binding(plan.samples.values, plan.groups, plan.samples.sizes)
    is_free = (chances > subjects.CHANCE) & np.diff(plan.samples.values, axis=0).any(0)
    if not is_free.any() or chances.min() > subjects.CHANCE:
        return None
    # Many columns that each depend a little on the groups would add up to false alarms.
    if combine_pvalues(chances[is_free]).pvalue < 0.01:
        return None
    samples = plan.samples.select(is_free)
    groups, _ = _grouped(samples, pool := pooling.pooled(samples, standardise))
    note = f"Columns that show none of this were also tested apart: {is_free.sum():,} of them."
    return Plan(samples, pool, groups, (note,))


def _grouped(samples: Samples, pool: Pool) -> tuple[np.ndarray, str]:
    if (subject := subjects.of_rows(samples)) and not _are_a_series(samples, pool, subject[1]):
        name, groups = subject
        return groups, f"Rows with the same {name} were kept together, {_counted(samples, groups)}."
    for words, order in _orders(samples):
        if memory := series.memory(samples, pool, order):
            groups = np.empty(len(order), dtype=int)
            groups[order], length = series.stretches(samples.sizes, memory)
            return groups, (
                f"Rows depend on their neighbours {words}, as in a time series. The test kept "
                f"stretches of {length:,} together and skipped {memory.gap:,} after each, "
                f"{_counted(samples, groups)}."
                + (" The samples run in step, so those were paired." if memory.in_step else "")
            )
    if (clumps := copies.clumps(pool.points[:, : pool.numbers], samples.sizes)) is not None:
        return clumps, f"Near copies of a row were kept together, {_counted(samples, clumps)}."
    return np.arange(len(pool.points)), ""


def _are_a_series(samples: Samples, pool: Pool, groups: np.ndarray) -> bool:
    """Whether the subjects depend on one another, judged by each one's first row."""
    is_first = np.zeros(len(groups), dtype=bool)
    for side, marks in zip(samples.split(groups), samples.split(is_first), strict=True):
        marks[np.unique(side, return_index=True)[1]] = True
    firsts, points = samples.take(is_first), pool._replace(points=pool.points[is_first])
    return any(series.memory(firsts, points, order) for _, order in _orders(firsts))


def _orders(samples: Samples) -> Iterator[tuple[str, np.ndarray]]:
    """The orders in which the rows may have arisen. Each keeps x's rows before y's."""
    places = np.arange(len(samples.values))
    for column in samples.left_out:
        if column.kind == "time":
            order = np.lexsort([column.values, places >= samples.sizes[0]])
            if (order != places).any():
                yield f"by {column.name}", order
    yield "in the order given", places


def _counted(samples: Samples, groups: np.ndarray) -> str:
    of_x, of_y = (len(np.unique(side[side >= 0])) for side in samples.split(groups))
    return f"which makes {of_x:,} groups in A and {of_y:,} in B"
