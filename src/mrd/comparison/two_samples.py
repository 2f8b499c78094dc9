"""`compare`: its arguments, and its steps in order."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mrd._core.inputs import Points, check_choice, check_count, check_flag, check_share
from mrd.comparison import columns, p_values, pooling, rows, splits, statistics
from mrd.comparison.result import Comparison
from mrd.comparison.splits import Groups, Splits
from mrd.comparison.statistics import OwnDistance


def compare(
    x: Points,
    y: Points,
    *,
    seed: int | None = 0,
    permutations: int = 999,
    distances: Sequence[str | OwnDistance] | str | OwnDistance = ("mmd", "mrd"),
    groups: Groups | None = None,
    standardise: bool = True,
    level: float = 0.05,
) -> Comparison:
    """Tests whether two samples come from one distribution, and scores where they differ.

    It is a permutation test that combines MMD and the simplified MRD at several bandwidths. If the
    rows, or their groups, are independent draws from one distribution, the p-value is at most α
    with a chance of at most α, whatever the sizes. The work is done in float64 on the CPU.

    Args:
        x: finite numbers, (n, columns) or (n,): a tensor, an array or a data frame.
        y: the same, with m rows. Two data frames are matched by their columns' names.
        seed: of the permutations and of any subsampling. None draws one.
        permutations: the p-value cannot fall below 1 / (permutations + 1).
        distances: what is combined. "mmd" and "mrd" name our statistics. Any `Distance`, or
            function of two float64 tensors that grows with their difference, may stand beside
            them or alone. It is called once for each permutation, on rows that are centred and
            divided by a spread.
        groups: a label for each row of x and one for each row of y. Rows with one label, such as
            a patient's, move together. A label that is in both samples makes a pair, whose two
            sides are exchanged or not.
        standardise: divide each column by its own pooled spread, so that units do not matter.
            Turn it off where the columns share a unit, as pixels and embeddings do.
        level: for the verdict. The p-value does not depend on it.

    >>> random = np.random.default_rng(0)
    >>> x, y = random.normal(size=(2, 200, 5))
    >>> y[:, 3] = 0.8 * y[:, 1] + 0.6 * y[:, 3]  # a correlation, and no other change
    >>> result = compare(x, y)
    >>> result.p_value, sorted(result.column_scores.argsort()[-2:].tolist())
    (0.001, [1, 3])
    """
    check_count(0 if seed is None else seed, "seed", least=0)
    check_count(permutations, "permutations")
    check_flag(standardise, "standardise")
    check_share(level, "level")
    families, own = _sorted_out(distances)
    first, second = pooling.as_samples(x, y)
    names = getattr(x, "columns", range(first.shape[1]))

    for_splits, for_kernels, for_scores = np.random.default_rng(seed).spawn(3)
    drawn = splits.draw((len(first), len(second)), groups, permutations, for_splits)
    points = pooling.pooled(first, second, standardise)
    bandwidth = pooling.bandwidth(points, for_kernels)
    found = [*statistics.of_families(families, points, bandwidth, drawn, for_kernels)]
    found += [statistics.of_distance(one, name, points, drawn) for name, one in own.items()]
    adjusted = dict(zip((one.name for one in found), p_values.adjusted(found), strict=True))

    of_x, of_y = np.split(points, [len(first)])
    return Comparison(
        min(adjusted.values()),
        adjusted,
        rows.residuals(of_x, of_y, bandwidth, for_scores),
        rows.residuals(of_y, of_x, bandwidth, for_scores),
        *columns.scores(of_x, of_y, for_scores),
        tuple(map(str, names)),
        float(level),
        int(permutations),
        tuple(_notes(drawn, len(points), level)),
    )


def _sorted_out(distances: Any) -> tuple[list[str], dict[str, OwnDistance]]:
    """Our families of statistics, and the caller's distances by name."""
    given = [*distances] if isinstance(distances, list | tuple) else [distances]
    if not given:
        raise ValueError("distances is empty")
    own: dict[str, OwnDistance] = {}
    for one in given:
        if isinstance(one, str):
            check_choice(one, "a name among distances", statistics.FAMILIES)
        elif isinstance(one, type) or not callable(one):
            raise TypeError(f"distances must hold names or objects such as mrd.MRD(), not {one!r}")
        else:
            name = getattr(one, "__name__", type(one).__name__)
            own[f"{name} ({len(own) + 1})" if name in own else name] = one
    return [name for name in statistics.FAMILIES if name in given], own


def _notes(drawn: Splits, total: int, level: float) -> Iterator[str]:
    if len(drawn.moved) * level < 1:
        yield f"So few permutations cannot give a p-value of {level:g}."
    elif drawn.possible * level < 1:
        yield f"So few rows or groups can hardly give a p-value of {level:g}, however they differ."
    if len(drawn.rows) < total:
        of_x = drawn.started_in_x.sum()
        yield f"The test used {of_x:,} and {len(drawn.rows) - of_x:,} rows, drawn at random."
    if len(blocks := statistics.blocks(drawn)) > 1:
        yield f"Distances were taken in {len(blocks)} random blocks of {blocks[0].stop:,} rows."
