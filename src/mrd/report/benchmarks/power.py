"""Our own tables: the power and the false alarms of `mrd.compare` and its peers."""

import math
from collections.abc import Sequence
from itertools import chain
from statistics import fmean

from scipy import stats

from mrd import plots
from mrd.report import cells, comparison, intervals, origins
from mrd.report.cells import Cell, Grid, Row
from mrd.report.claims import Experiment
from mrd.report.intervals import CONFIDENCE, Estimate, Interval
from mrd.report.render.table import Table
from mrd.store.records import Record

DEVELOPMENT = ("shift", "column", "scale", "correlation", "mode", "ring", "mnist_01", "office_dslr")
HELD_OUT = (
    "heavy_shift",
    "skewed_shift",
    "partial_scale",
    "factor",
    "tight_mode",
    "saddle",
    "mnist_49",
    "office_amazon",
)
OF_MMD_FUSE = ("wide_corner", "tight_corner", "perturbed_1d", "perturbed_2d")
FEW_COLUMNS = ("checkerboard", "blobs", "heaped", "two_humps", "plain_shift", "plain_scale")
STAGES = {
    "development": DEVELOPMENT,
    "MMD-FUSE's": OF_MMD_FUSE,
    "held-out": HELD_OUT,
    "held-out, few columns": FEW_COLUMNS,
}
OURS = "compare"
PEERS = {
    "mmd_alone": "MMD alone",
    "median_mmd": "Median MMD",
    "energy": "Energy",
    "classifier": "Classifier",
    "ks": "KS",
}
TESTS = {OURS: "compare", "mrd_alone": "MRD alone", **PEERS, "distance": "Your distance"}


def column(run: Record) -> str:
    return str(run.config["dataset"].get("case", run.config["names"]["dataset"]))


def _is_null(case: str) -> bool:
    return case.startswith("null")


def _trials(cell: Cell) -> int:
    return sum(run.config["task"]["trials"] for run in cell)


def _mean(cell: Cell, metric: str) -> float:
    return fmean(cells.values(cell, metric))


def _has(row: Row, test: str) -> bool:
    return all(cell and test in cell[0].metrics for cell in row)


def rate(cell: Cell, test: str) -> Interval:
    """Wilson's interval."""
    trials, share = _trials(cell), _mean(cell, test)
    ends = stats.binomtest(round(share * trials), trials).proportion_ci(CONFIDENCE, "wilson")
    return Interval(ends.low, share, ends.high)


def _over_cases(means: Sequence[float], squares: Sequence[float], row: Row) -> Interval:
    """The normal interval of a mean over cases, from each one's mean and mean square."""
    cases = [
        Estimate(mean, math.sqrt(max(0, square - mean**2) / trials), math.inf, trials)
        for mean, square, trials in zip(means, squares, map(_trials, row), strict=True)
    ]
    return intervals.average(cases).interval()


def mean_rate(row: Row, test: str) -> Interval:
    shares = [_mean(cell, test) for cell in row]
    return _over_cases(shares, shares, row)


def lead(row: Row, test: str) -> Interval:
    """Our lead over a test, paired by trial. A trial counts ±1 if they disagree, and else 0."""
    gaps = [_mean(cell, OURS) - _mean(cell, test) for cell in row]
    return _over_cases(gaps, [_mean(cell, f"{test}_disagrees") for cell in row], row)


def _tests(grid: Grid) -> list[str]:
    return [test for test in TESTS if any(test in run.metrics for run in grid.firsts)]


def _name(case: str, label: str) -> str:
    return f"{case} {label.lstrip(', ')}".strip()


def _power_line(name: str, row: Row, tests: Sequence[str]) -> list[str]:
    def score(test: str) -> str:
        if not _has(row, test):
            return cells.NOT_RUN
        return f"{rate(row[0], test) if len(row) == 1 else mean_rate(row, test):.2f}"

    ahead = (PEERS[peer] for peer in PEERS if _has(row, peer) and lead(row, peer).high < 0)
    return [name, *map(score, tests), ", ".join(ahead)]


def _table(title: str, header: list[str], lines: list[list[str]], note: str, grid: Grid) -> Table:
    notes = [
        f"{note} Intervals are {CONFIDENCE:.0%}. Runs have "
        f"{origins.task_settings(grid.firsts, ['trials', 'permutations', 'level'])}.",
        *origins.distances(grid.firsts),
    ]
    return Table(title, header, lines, notes)


def build(grid: Grid) -> Table | None:
    tests, lines = _tests(grid), []
    others = [case for case in grid.columns() if case not in chain(*STAGES.values())]
    for label in grid.rows():
        for stage, cases in (
            *STAGES.items(),
            ("", [case for case in others if not _is_null(case)]),
        ):
            row = grid.line(label, cases)
            ran = ((case, cell) for case, cell in zip(cases, row, strict=True) if cell)
            lines += [_power_line(_name(case, label), [cell], tests) for case, cell in ran]
            if stage and all(row):
                lines.append(_power_line(_name(f"Mean, {stage}", label), row, tests))
    if not lines:
        return None
    header = ["Case", *map(TESTS.__getitem__, tests), "Peers ahead"]
    note = (
        "The defaults were chosen on the development cases and on MMD-FUSE's. A peer is ahead "
        "where its paired lead over compare has an interval above 0."
    )
    panels = {f"Mean power: {stage}": _panel(grid, cases) for stage, cases in STAGES.items()}
    table = _table("Power of two-sample tests", header, lines, note, grid)
    return table._replace(figures=comparison.picture(panels))


def _panel(grid: Grid, cases: Sequence[str]) -> plots.Scores:
    return {
        _name(TESTS[test], label): plots.Measured(*mean_rate(row, test))
        for label in grid.rows()
        for test in TESTS
        if _has(row := grid.line(label, cases), test)
    }


def false_alarms(grid: Grid) -> Table | None:
    tests = _tests(grid)
    lines = [
        [_name(case, label)]
        + [f"{rate(cell, test):.3f}" if _has([cell], test) else cells.NOT_RUN for test in tests]
        for (label, case), cell in grid.cells.items()
        if _is_null(case)
    ]
    header, note = ["Case", *map(TESTS.__getitem__, tests)], "Both samples have one distribution."
    return _table("False alarms", header, lines, note, grid) if lines else None


def described(grid: Grid) -> Table:
    samples = {column(run): origins.materials([run]) for run in grid.firsts}
    data = [dict[str, object](case=case, samples=text) for case, text in samples.items()]
    return Table("The cases", ["Case", "Samples"], [*map(list, samples.items())], [], data, (1, 4))


def tables(grid: Grid) -> dict[str, Table | None]:
    return {"": build(grid), "-level": false_alarms(grid), "-cases": described(grid)}


_TITLE, _LABELS = "Telling two samples apart", ("row", "case")
EXPERIMENTS = (
    Experiment("power", _TITLE, "Power", column, tables, _LABELS, lists_materials=False),
)
