"""Taking each row at its best settings on one data set or split, to score it on the others."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import starmap
from statistics import fmean
from typing import NamedTuple

from mrd._core.errors import UserError
from mrd.report import tuning
from mrd.report.own import runs as sweep
from mrd.report.own.runs import ABSENT, Conditions, Place, Run, in_order, is_varied


class Choice(NamedTuple):
    settings: str  # the chosen values of the options that were varied
    tried: int
    saw_scored_labels: bool  # as when the choice is made at another seed of the same data
    runs: list[Run]  # those to score


class Selection(NamedTuple):
    """Which runs decide, and by what."""

    on: Conditions
    metric: str
    direction: int

    def __str__(self) -> str:
        return " and ".join(sweep.stated(self.on))

    def rule(self) -> str:
        best = "highest" if self.direction > 0 else "lowest"
        return (
            f"Selection: each row has the settings with the {best} mean {self.metric} on {self}, "
            "over the seeds that all its settings have there. Those runs are not in the table."
        )

    def choose(
        self, runs: Sequence[Run], rows: Sequence[str], columns: Sequence[str]
    ) -> dict[Place, Choice]:
        if overlap := self.on.keys() & rows:
            raise UserError(f"{min(overlap)} cannot be in both --rows and --choose-on.")
        if not any(run.has(self.on) for run in runs):
            raise UserError(f"No finished run has {self} to choose on.")
        if all(run.has(self.on) for run in runs):
            raise UserError(f"Every finished run has {self}, so none is left to score.")
        fixed = {*rows, *columns, *self.on, "seed", "row"}
        return {
            row: self._for_row([run for run in runs if run.place(rows) == row], columns, fixed)
            for row in in_order(run.place(rows) for run in runs)
        }

    def _for_row(self, runs: list[Run], columns: Sequence[str], fixed: set[str]) -> Choice:
        options = {key for run in runs for key in run.options} - fixed
        keys = sorted(key for key in options if not sweep.is_about_data(key))
        trials = [run for run in runs if run.has(self.on) and self.metric in run.record.metrics]
        others = [run for run in runs if not run.has(self.on)]
        # An option that has one value on each data set was not searched, even if those differ.
        searched = [
            key for key in keys if any(is_varied(key, part, columns) for part in (trials, others))
        ]
        unlike = [key for key in keys if key not in searched and is_varied(key, runs)]
        aside = f"; {', '.join(unlike)} is not the same in all its runs" if unlike else ""
        if not searched:
            return Choice(f"one setting{aside}", 1, False, others)
        if not (means := self._means(trials, searched, [*columns, *self.on.keys() - {"seed"}])):
            return Choice(f"none ran on all of {self}", 0, False, [])
        best = max(in_order(means), key=lambda settings: self.direction * means[settings])
        scored = [run for run in others if run.place(searched) == best]
        seen = {tuning.scored_on(run.record) for run in trials}
        chosen = (
            f"{key}={value}" for key, value in zip(searched, best, strict=True) if value != ABSENT
        )
        saw_labels = len(means) > 1 and any(tuning.scored_on(run.record) in seen for run in scored)
        return Choice(", ".join(chosen) + aside, len(means), saw_labels, scored)

    def _means(
        self, trials: list[Run], searched: Sequence[str], columns: Sequence[str]
    ) -> dict[Place, float]:
        """Each setting's mean. All have the same columns and, where they can, the same seeds."""
        scores = defaultdict[Place, dict[Place, dict[int, float]]](lambda: defaultdict(dict))
        for run in trials:
            by_seed = scores[run.place(searched)][run.place(columns)]
            by_seed[run.options["seed"]] = run.record.metrics[self.metric]
        places = {run.place(columns) for run in trials}
        complete = {key: by_place for key, by_place in scores.items() if by_place.keys() == places}

        def mean(place: Place, by_seed: dict[int, float]) -> float:
            shared = set(by_seed).intersection(*(other[place] for other in complete.values()))
            return fmean(by_seed[seed] for seed in shared or by_seed)

        return {key: fmean(starmap(mean, by_place.items())) for key, by_place in complete.items()}
