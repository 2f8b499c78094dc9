"""The steps of a comparison, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mrd._core.options import check_choice, check_count, check_flag, check_share
from mrd.comparison import columns, effect, notes, p_values, pooling, rows, splits, statistics
from mrd.comparison.dependence.plan import Plan, detected
from mrd.comparison.result import Comparison
from mrd.comparison.samples import Samples
from mrd.comparison.splits import Groups, Splits
from mrd.comparison.statistics import OwnDistance

Distances = Sequence[str | OwnDistance] | str | OwnDistance


class Tested(NamedTuple):
    p_values: dict[str, float]
    plan: Plan
    splits: Splits
    bandwidth: float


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
        for_splits, for_kernels = np.random.default_rng(self.seed).spawn(2)
        drawn = splits.draw(plan.samples.sizes, plan.groups, self.permutations, for_splits)
        points, (families, own) = plan.pool.points, _sorted_out(self.distances)
        bandwidth = pooling.bandwidth(points, for_kernels)
        found = [*statistics.of_families(families, points, bandwidth, drawn, for_kernels)]
        if "mmd" in families and (is_category := samples.is_category).any():
            found.append(statistics.of_categories(plan.samples.values[:, is_category], drawn))
        found += [statistics.of_distance(one, name, points, drawn) for name, one in own.items()]
        adjusted = dict(zip((one.name for one in found), p_values.adjusted(found), strict=True))
        return Tested(adjusted, plan, drawn, bandwidth)

    def compare(self, samples: Samples, groups: Groups | None, option: str) -> Comparison:
        """`option` is a template that turns an option's name into what the user types."""
        adjusted, plan, drawn, bandwidth = self.test(samples, groups)
        *_, for_scores, for_effect = np.random.default_rng(self.seed).spawn(4)
        # Copies took no part in the test, and get their scores like any row.
        pool = plan.pool if plan.samples is samples else pooling.pooled(samples, self.standardise)
        x, y = samples.split(pool.points)
        names = [column.name for column in samples.columns] or range(samples.values.shape[1])
        remedy = f"If the rows are independent after all, set {option.format('independent')}."
        return Comparison(
            *effect.estimate(plan.pool, self.standardise, drawn, for_effect),
            min(adjusted.values()),
            adjusted,
            rows.residuals(x, y, bandwidth, for_scores),
            rows.residuals(y, x, bandwidth, for_scores),
            *columns.of_samples(plan.samples, plan.pool, for_scores),
            tuple(map(str, names)),
            {one.name: (one.kind, one.reason) for one in (*samples.columns, *samples.left_out)},
            tuple(samples.lost),
            float(self.level),
            int(self.permutations),
            (
                *([" ".join([*plan.notes, remedy])] if plan.notes else []),
                *notes.of_columns(samples, option),
                *notes.of_limits(drawn, int(np.sum(plan.groups >= 0)), self.level),
            ),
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
