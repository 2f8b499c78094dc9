"""The steps of a comparison, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mrd._core.errors import OptionError, Spelling, spelt
from mrd._core.options import check_choice, check_count, check_flag, check_share
from mrd.comparison import columns, effect, notes, p_values, pooling, rows, splits, statistics
from mrd.comparison.dependence.plan import Plan, detected, of_free_columns
from mrd.comparison.result import Comparison
from mrd.comparison.samples import Samples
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

    seed: int | None = 0
    permutations: int = 999
    distances: Distances = ("mmd", "mrd")
    standardise: bool = True
    independent: bool = False
    level: float = 0.05

    def __post_init__(self) -> None:
        check_count(0 if self.seed is None else self.seed, "seed", least=0)
        check_count(self.permutations, "permutations")
        check_flag(self.standardise, "standardise")
        check_flag(self.independent, "independent")
        check_share(self.level, "level")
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
        found = [*statistics.of_families(families, points, bandwidth, drawn)]
        if "mmd" in families and (is_category := plan.samples.is_category).any():
            found.append(statistics.of_categories(plan.samples.values[:, is_category], drawn))
        found += [statistics.of_distance(one, name, points, drawn) for name, one in own.items()]
        adjusted = dict(zip((one.name for one in found), p_values.adjusted(found), strict=True))
        return Tested(adjusted, plan, drawn, bandwidth)

    def compare(self, samples: Samples, groups: Groups | None, spell: Spelling) -> Comparison:
        adjusted, plan, drawn, bandwidth, _ = tested = self.test(samples, groups)
        *_, for_scores, for_effect = np.random.default_rng(self.seed).spawn(4)
        # Copies took no part in the test, and get their scores like any row.
        pool = plan.pool if plan.samples is samples else pooling.pooled(samples, self.standardise)
        x, y = samples.split(pool.points)
        names = [column.name for column in samples.columns] or range(samples.values.shape[1])
        scores, partners = columns.of_samples(plan.samples, plan.pool, for_scores)
        if min(adjusted.values()) <= self.level and not samples.lost:
            self._ask_if_in_doubt(samples, groups, scores)
        elif not samples.lost:
            _ask_about_unread(samples)
        remedy = f"If the rows are independent after all, set {spell('independent')}."
        return Comparison(
            *effect.estimate(plan.pool, self.standardise, drawn, for_effect),
            min(adjusted.values()),
            adjusted,
            rows.residuals(x, y, bandwidth, for_scores),
            rows.residuals(y, x, bandwidth, for_scores),
            scores,
            partners,
            tuple(map(str, names)),
            {one.name: (one.kind, one.reason) for one in (*samples.columns, *samples.left_out)},
            tuple(samples.lost),
            float(self.level),
            int(self.permutations),
            (
                *([" ".join([*plan.notes, remedy])] if plan.notes else []),
                *notes.of_columns(samples, spell),
                *notes.of_subsample(drawn, int(np.sum(plan.groups >= 0))),
            ),
            spelt(self._obstacle(tested), spell),
        )

    def _ask_if_in_doubt(self, samples: Samples, groups: Groups | None, scores: np.ndarray) -> None:
        """Raises if the samples differ only in columns that may be ids or times."""
        is_doubtful = (scores > 1) & ([bool(one.may_be) for one in samples.columns] or False)
        if not is_doubtful.any() or is_doubtful.all():
            return
        if min(self.test(samples.select(~is_doubtful), groups).p_values.values()) > self.level:
            doubtful = samples.select(is_doubtful).columns
            listed = " and in ".join(f"{one.name!r}, which may be {one.may_be}" for one in doubtful)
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
    for one in given:
        if isinstance(one, str):
            check_choice(one, "a name among distances", statistics.FAMILIES)
        elif isinstance(one, type) or not callable(one):
            raise TypeError(f"distances must hold names or objects such as mrd.MRD(), not {one!r}")
        else:
            name = getattr(one, "__name__", type(one).__name__)
            own[f"{name} ({len(own) + 1})" if name in own else name] = one
    return [name for name in statistics.FAMILIES if name in given], own
