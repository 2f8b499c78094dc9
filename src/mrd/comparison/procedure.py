"""`compare`, and the steps of a comparison in order."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mrd._core.errors import OptionError, Spelling, optional_parts, options_spelt, spelt
from mrd._core.options import Count, CountOrZero, Share, check_choice, check_fields
from mrd.comparison import changes, effect, pooling, result, splits, statistics
from mrd.comparison.dependence.plan import Plan, detected, of_free_columns
from mrd.comparison.result import Comparison
from mrd.comparison.samples import Samples, is_frame, of_arrays
from mrd.comparison.splits import Groups, Splits
from mrd.comparison.statistics import OwnDistance

Distances = Sequence[str | OwnDistance] | str | OwnDistance
# Groups that were found, and not named, must allow this many times the splits that the level needs.
# With fewer, only a perfect separation of the groups would count as a difference.
SPARE = 10
APART = " (apart)"


class Tested(NamedTuple):
    p_values: dict[str, float]
    plan: Plan
    splits: Splits
    bandwidth: float
    tests: int = 1


@dataclass(frozen=True)
class Procedure:
    """`mrd.compare` describes the settings."""

    seed: CountOrZero | None = 0
    permutations: Count = 999
    distances: Distances = ("mmd", "mrd")
    standardise: bool = True
    independent: bool = False
    level: Share = 0.05

    def __post_init__(self) -> None:
        check_fields(self)
        _sorted_out(self.distances)

    def test(self, samples: Samples, groups: Groups | None) -> Tested:
        """The p-values alone, without the effect and the scores."""
        if groups is None and not self.independent:
            plan = detected(samples, self.standardise)
        else:
            alone = np.arange(len(samples.values))
            numbers = alone if groups is None else splits.numbered(groups, samples.sizes)
            plan = Plan(samples, pooling.pooled(samples, self.standardise), numbers)
        tested = self._run(plan)
        if not (plan.is_grouped and (free := of_free_columns(plan, self.standardise))):
            return tested
        # The two tests share the level (Bonferroni).
        both = tested.p_values | {name + APART: p for name, p in self._run(free).p_values.items()}
        doubled = {name: min(1.0, 2 * p) for name, p in both.items()}
        plan = plan._replace(notes=plan.notes + free.notes)
        return tested._replace(p_values=doubled, plan=plan, tests=2)

    def _run(self, plan: Plan) -> Tested:
        (for_splits,) = np.random.default_rng(self.seed).spawn(1)
        drawn = splits.draw(plan.samples.sizes, plan.groups, self.permutations, for_splits)
        drawn = splits.settled(drawn, plan.pool.points)
        points, (families, own) = plan.pool.points, _sorted_out(self.distances)
        bandwidth = pooling.bandwidth(points, drawn.rows)
        measured = [*statistics.of_families(families, points, bandwidth, drawn)]
        if "mmd" in families and (is_category := plan.samples.is_category).any():
            measured.append(statistics.of_categories(plan.samples.values[:, is_category], drawn))
        measured += [
            statistics.of_distance(distance, name, points, drawn) for name, distance in own.items()
        ]
        adjusted = dict(
            zip(
                (statistic.name for statistic in measured),
                statistics.adjusted_p_values(measured),
                strict=True,
            )
        )
        return Tested(adjusted, plan, drawn, bandwidth)

    def compare(self, samples: Samples, groups: Groups | None, spell: Spelling) -> Comparison:
        adjusted, plan, drawn, bandwidth, _ = tested = self.test(samples, groups)
        *_, for_scores, for_effect = np.random.default_rng(self.seed).spawn(4)
        # Copies took no part in the test, and get their scores like any row.
        pool = plan.pool if plan.samples is samples else pooling.pooled(samples, self.standardise)
        x, y = samples.split(pool.points)
        names = [column.name for column in samples.columns] or range(samples.values.shape[1])
        scores, partners = changes.of_columns(plan.samples, plan.pool, for_scores)
        if min(adjusted.values()) <= self.level and not samples.lost:
            self._ask_if_in_doubt(samples, groups, scores)
        elif not samples.lost:
            _ask_about_unread(samples)
        remedy = f"If the rows are independent after all, set {spell('independent')}."
        return Comparison(
            *effect.estimate(plan.pool, self.standardise, drawn, for_effect),
            min(adjusted.values()),
            adjusted,
            changes.of_rows(x, y, bandwidth, for_scores),
            changes.of_rows(y, x, bandwidth, for_scores),
            scores,
            partners,
            tuple(map(str, names)),
            {
                column.name: (column.kind, column.reason)
                for column in (*samples.columns, *samples.left_out)
            },
            tuple(samples.lost),
            float(self.level),
            int(self.permutations),
            (
                *([" ".join([*plan.notes, remedy])] if plan.notes else []),
                *result.notes_on_columns(samples, spell),
                *result.notes_on_subsample(drawn, int(np.sum(plan.groups >= 0))),
            ),
            spelt(self._obstacle(tested), spell),
        )

    def _ask_if_in_doubt(self, samples: Samples, groups: Groups | None, scores: np.ndarray) -> None:
        """Raises if the samples differ only in columns that may be ids or times."""
        is_doubtful = (scores > 1) & ([bool(column.may_be) for column in samples.columns] or False)
        if not is_doubtful.any() or is_doubtful.all():
            return
        if min(self.test(samples.select(~is_doubtful), groups).p_values.values()) > self.level:
            doubtful = samples.select(is_doubtful).columns
            listed = " and in ".join(
                f"{column.name!r}, which may be {column.may_be}" for column in doubtful
            )
            raise OptionError(
                f"The samples differ only in {listed}.",
                "If it is, name it in {ignore}, or in {group} if it says whose rows they are. "
                "If not, list it with the others in {columns}.",
            )

    def _obstacle(self, tested: Tested) -> str:
        """Why the test could hardly have found a difference, or "" if it could."""
        level, possible = self.level / tested.tests, tested.splits.possible
        if (self.permutations + 1) * level < 1:
            return "So few permutations cannot reach the level. Raise {permutations}."
        if tested.plan.is_grouped and possible * level < SPARE:
            return "The rows form too few groups. If they are independent, set {independent}."
        return "So few rows or groups cannot reach the level." if possible * level < 1 else ""


def _ask_about_unread(samples: Samples) -> None:
    """Raises if a column whose cells never repeat has changed, which the test cannot see."""
    for column in (*samples.columns, *samples.left_out):
        if column.hides_a_change:
            raise OptionError(
                f"The samples differ only in {column.name!r}, whose cells are no plain numbers "
                "and hardly repeat.",
                "If it is an id, name it in {ignore}. If not, give each number or choice in its "
                "cells a column of its own.",
            )


def _sorted_out(distances: Any) -> tuple[list[str], dict[str, OwnDistance]]:
    """Our families of statistics, and the caller's distances by name."""
    given = [*distances] if isinstance(distances, list | tuple) else [distances]
    if not given:
        raise ValueError("distances is empty")
    own: dict[str, OwnDistance] = {}
    for distance in given:
        if isinstance(distance, str):
            check_choice(distance, "a name among distances", statistics.FAMILIES)
        elif isinstance(distance, type) or not callable(distance):
            raise TypeError(
                f"distances must hold names or objects such as mrd.MRD(), not {distance!r}"
            )
        else:
            name = getattr(distance, "__name__", type(distance).__name__)
            own[f"{name} ({len(own) + 1})" if name in own else name] = distance
    return [name for name in statistics.FAMILIES if name in given], own


def _as_argument(option: str) -> str:
    return "`groups`" if option == "group" else f"`{option}`"


def compare(
    x: Any,
    y: Any,
    *,
    seed: int | None = 0,
    permutations: int = 999,
    distances: Distances = ("mmd", "mrd"),
    groups: Groups | str | None = None,
    independent: bool = False,
    standardise: bool = True,
    level: float = 0.05,
    columns: Sequence[Hashable] = (),
    ignore: Sequence[Hashable] = (),
    categorical: Sequence[Hashable] = (),
    missing: Sequence[str] = (),
    decimal: str | None = None,
    dates: str | None = None,
) -> Comparison:
    """Tests whether two samples come from one distribution, and how much and where they differ.

    It is a permutation test that combines MMD and the simplified MRD at several bandwidths. If the
    rows, or their groups, are independent draws from one distribution, the p-value is at most α
    with a chance of at most α, whatever the sizes. Unless you name the groups, it first looks for
    copies, several rows of one subject and rows in a series, allows for them, and says so in the
    result. The work is done in float64 on the CPU.

    Args:
        x: a tensor or an array of finite numbers, (n, columns) or (n,); or a data frame or a
            series, which may have categories, dates, ids and gaps.
        y: the same, with m rows. Two data frames are matched by their columns' names.
        seed: of the permutations, and of the subsamples for the effect and the scores.
            None draws one.
        permutations: the p-value cannot fall below 1 / (permutations + 1).
        distances: what is combined. "mmd" and "mrd" name our statistics. Any `Distance`, or
            function of two float64 tensors that grows with their difference, may stand beside
            them or alone. It is called once for each permutation, on rows that are centred and
            divided by a spread.
        groups: a label for each row of x and one for each row of y, or the name of the frames'
            column that has them. Rows with one label, such as a patient's, move together. A label
            that is in both samples makes a pair, whose two sides are exchanged or not.
        independent: take every row for an independent draw, whatever the rows look like.
        standardise: divide each column by its own pooled spread, so that units do not matter.
            Turn it off where the columns share a unit, as pixels and embeddings do.
        level: for the verdict. The p-value does not depend on it.
        columns: of data frames, compare only these, even if they look like ids or dates.
        ignore: leave these columns out.
        categorical: columns whose numbers are codes.
        missing: more words for no value.
        decimal: "point" or "comma", for text such as 1,200 that reads in two ways.
        dates: "day-first" or "month-first", for text such as 01/02/2026.

    >>> import numpy as np
    >>> x, y = np.random.default_rng(0).normal(size=(2, 200, 5))
    >>> y[:, 3] = 0.8 * y[:, 1] + 0.6 * y[:, 3]  # a correlation, and no other change
    >>> result = compare(x, y)
    >>> result.p_value, sorted(result.column_scores.argsort()[-2:].tolist())
    (0.001, [1, 3])
    """
    procedure = Procedure(seed, permutations, distances, standardise, independent, level)
    hints: dict[str, Any] = {"columns": columns, "ignore": ignore, "categorical": categorical}
    hints |= {"missing": missing, "decimal": decimal, "dates": dates}
    hints = {name: value for name, value in hints.items() if value is not None and len(value)}
    if isinstance(groups, str):
        hints["group"], groups = groups, None
    if not (is_frame(x) or is_frame(y)):
        if hints:
            raise TypeError(f"{min(hints)} goes with data frames, and x and y are arrays")
        return procedure.compare(of_arrays(x, y), groups, _as_argument)
    with optional_parts("mrd.compare on data frames"):
        from mrd.comparison import frames
        from mrd.tables.table import TableOptions
    with options_spelt(_as_argument):
        samples, told = frames.matched(frames.as_tables(x, y, TableOptions(**hints)))
        return procedure.compare(samples, told if groups is None else groups, _as_argument)
