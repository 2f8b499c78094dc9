"""Each empirical claim of the two papers, our measurement, and the verdict that follows."""

from collections.abc import Callable, Mapping
from statistics import fmean
from typing import NamedTuple

from mrd.plots import PAPER_SEARCH_ERROR
from mrd.report import cells
from mrd.report.cells import Row
from mrd.report.papers import figure2, robustness, rsd, table1, table2, table3
from mrd.report.render.table import Table
from mrd.store.records import Record

REPRODUCED, NOT_REPRODUCED, NOT_TESTED = "reproduced", "not reproduced", "not tested at this budget"
# Our bar for "learns the target": the mean of precision and recall.
LEARNT = 0.8
TOLERANCE = 0.01

Finding = tuple[str, bool]  # the measurement, and whether it agrees with the claim


class Incomplete(Exception):
    """A run that the claim rests on has not finished."""


class Claim(NamedTuple):
    text: str
    experiment: str
    measure: Callable[[list[Record]], Finding]
    budgets: tuple[str, ...] = ("cpu", "paper")  # at which the experiment is the paper's


def _mean(row: Row, metric: str) -> float:
    if not (means := cells.averages(row, metric)):
        raise Incomplete
    return fmean(means)


def _listed(scores: Mapping[str, float], digits: int = 3) -> str:
    return ", ".join(f"{name} {score:.{digits}f}" for name, score in scores.items())


def _leads(name: str, scores: Mapping[str, float], sign: int = 1) -> bool:
    return all(sign * scores[name] > sign * score for key, score in scores.items() if key != name)


def _solver_values(records: list[Record], prefix: str) -> list[float]:
    runs = cells.group(records, lambda _: "all")["all"]
    return [value for run in runs for key, value in run.metrics.items() if key.startswith(prefix)]


def search_is_accurate(records: list[Record]) -> Finding:
    errors = _solver_values(records, "search_error_")
    return f"{min(errors):.1%} to {max(errors):.1%} above it", max(errors) < PAPER_SEARCH_ERROR


def search_is_fast(records: list[Record]) -> Finding:
    times = (_solver_values(records, f"{solver}_seconds_") for solver in ("cvxpy", "search"))
    ratios = [slow / fast for slow, fast in zip(*times, strict=True)]
    return f"{min(ratios):,.0f} to {max(ratios):,.0f} times as fast as CVXPY", min(ratios) > 1


def bounds_hold(records: list[Record]) -> Finding:
    worst = max(
        run.metrics[f"{key}_share_of_bound"] for run in records for key in robustness.BOUNDS
    )
    return f"the largest change is {worst:.0%} of its bound", worst <= 1


def _toy_scores(records: list[Record], target: str) -> dict[str, float]:
    grouped = figure2.group(records)
    return {
        name: fmean(_mean([grouped.get((target, key))], one) for one in ("precision", "recall"))
        for key, name in figure2.DISTANCES.items()
    }


def mrd_leads_on_shapes(records: list[Record]) -> Finding:
    scores = _toy_scores(records, "shapes")
    return _listed(scores), _leads("MRD", scores)


def mrd_learns_the_spiral(records: list[Record]) -> Finding:
    score = _toy_scores(records, "spiral")["MRD"]
    return f"MRD {score:.3f}", score >= LEARNT


def others_fail_on_the_spiral(records: list[Record]) -> Finding:
    scores = _toy_scores(records, "spiral")
    del scores["MRD"]
    return _listed(scores), max(scores.values()) < LEARNT


def _text_scores(records: list[Record], metric: str) -> dict[str, float]:
    rows = table1.rows(records)
    return {method: _mean(rows[method], metric) for method in table1.PAPER}


def ddsc_leads(records: list[Record]) -> Finding:
    scores = _text_scores(records, "ami")
    worst = min((name for name in scores if name.startswith("DDSC")), key=scores.__getitem__)
    best = max((name for name in scores if not name.startswith("DDSC")), key=scores.__getitem__)
    pair = {name: scores[name] for name in (worst, best)}
    return f"average AMI of the worst DDSC and the best other: {_listed(pair)}", _leads(worst, pair)


def mrd_leads_table1(records: list[Record]) -> Finding:
    parts, agrees = [], True
    for metric in table1.METRICS:
        scores = _text_scores(records, metric)
        top = dict(sorted(scores.items(), key=lambda item: -item[1])[:2])
        parts.append(f"{metric.upper()}: {_listed(top)}")
        agrees &= _leads("DDSC-MRD", scores)
    return "; ".join(parts), agrees


def _reaches_table1(method: str) -> Callable[[list[Record]], Finding]:
    def measure(records: list[Record]) -> Finding:
        as_published = records[0].config["budget"]["name"] == "paper"
        row = table1.rows(records).get("DDSC-MRD" if as_published else method, [None])
        ami, ari = (_mean(row, metric) for metric in table1.METRICS)
        quoted = table1.PAPER["DDSC-MRD"][-1]
        return f"AMI {ami:.3f}, ARI {ari:.3f}", min(ami - quoted[0], ari - quoted[1]) > -TOLERANCE

    return measure


def mrd_is_cheaper(records: list[Record]) -> Finding:
    rows = table1.rows(records)
    times = {name: table1.seconds(rows[f"DDSC-{name}"]) or 0 for name in ("MRD", "Wasserstein")}
    if not all(times.values()):
        raise Incomplete
    return f"seconds for all pairs: {_listed(times, 0)}", _leads("MRD", times, -1)


def smrdgan_leads(records: list[Record]) -> Finding:
    grouped, metric, wins = table2.group(records), table2.score_names(records[-1])[0], []
    for dataset in table2.DATASETS:
        runs = {method: grouped.get((dataset, method), []) for method in table2.PAPER}
        if all(cell and metric in cell[0].metrics for cell in runs.values()):
            scores = {method: _mean([cell], metric) for method, cell in runs.items()}
            wins.append(_leads("SMRDGAN", scores, -1))
    if not wins:
        raise Incomplete
    return f"lowest {table2.heading(metric)} on {sum(wins)} of {len(wins)} data sets", all(wins)


def mrd_leads_table3(records: list[Record]) -> Finding:
    rows = table3.rows(records)
    scores = {method: _mean(rows[method], "accuracy") for method in table3.PAPER}
    return _listed(scores), _leads("MRD", scores)


def _regression_scores(
    records: list[Record], methods: tuple[str, ...], metric: str
) -> dict[str, float]:
    grouped = rsd.group(records)
    transfers = [one for _, one in grouped if all((method, one) in grouped for method in methods)]
    if not transfers:
        raise Incomplete
    return {
        method: _mean([grouped[method, one] for one in dict.fromkeys(transfers)], metric)
        for method in methods
    }


def batch_norm_harms(records: list[Record]) -> Finding:
    error = rsd.comparable_error(records)
    scores = _regression_scores(records, tuple(rsd.PAPER_TABLE1), error)
    harms = all(scores[f"{name} with BN"] > scores[name] for name in ("Source only", "DANN"))
    return _listed(scores) + rsd.ERROR_NOTES[error], harms


def rsd_leads(records: list[Record]) -> Finding:
    error = rsd.comparable_error(records)
    scores = _regression_scores(records, rsd.COMPARED, error)
    return _listed(scores) + rsd.ERROR_NOTES[error], _leads("RSD", scores, -1)


def angles_differ(records: list[Record]) -> Finding:
    first, last = (
        _regression_scores(records, ("Geodesic", "RSD"), f"{end}_cosine")
        for end in ("first", "last")
    )
    agrees = _leads("RSD", first) and _leads("Geodesic", last)
    return f"first cosine: {_listed(first)}; last: {_listed(last, 4)}", agrees


def norm_matters(records: list[Record]) -> Finding:
    grouped, error = rsd.group(records), rsd.comparable_error(records)
    errors = [
        _mean([cell], error) for key, cell in grouped.items() if key[0].startswith(rsd.REGULARISED)
    ]
    if len(errors) < 2:
        raise Incomplete
    span = f"error from {min(errors):.2f} to {max(errors):.2f}{rsd.ERROR_NOTES[error]}"
    return span, max(errors) > 1.1 * min(errors)


def adaptation_moves_the_norm(records: list[Record]) -> Finding:
    norms = _regression_scores(records, ("Source only", "DANN", "AFN"), "feature_norm")
    shifts = [abs(norms[name] / norms["Source only"] - 1) for name in ("DANN", "AFN")]
    return _listed(norms, 0), min(shifts) > 0.1


DEEP = ("paper",)
CLAIMS = (
    Claim("MRD: Algorithm 1 is within 0.5% of the optimum", "figure1", search_is_accurate),
    Claim("MRD: Algorithm 1 is faster than a convex solver", "figure1", search_is_fast),
    Claim("MRD: noise changes it by no more than the bounds", "robustness", bounds_hold),
    Claim("MRD: it learns the squares and circles best", "figure2", mrd_leads_on_shapes),
    Claim("MRD: it learns the spiral", "figure2", mrd_learns_the_spiral),
    Claim("MRD: the other distances fail on the spiral", "figure2", others_fail_on_the_spiral),
    Claim("MRD: DDSC beats the other clustering methods", "table1", ddsc_leads),
    Claim("MRD: it is DDSC's best distance", "table1", mrd_leads_table1),
    Claim(
        "MRD: Algorithm 3 scores 0.728 / 0.740, as printed",
        "table1",
        _reaches_table1(table1.AS_PRINTED),
    ),
    Claim(
        "MRD: DDSC can score that, with our recipe", "table1", _reaches_table1("DDSC-MRD"), ("cpu",)
    ),
    Claim("MRD: it costs less than Wasserstein", "table1", mrd_is_cheaper),
    Claim("MRD: SMRDGAN has the best FID", "table2", smrdgan_leads, DEEP),
    Claim("MRD: it adapts best on Office-31", "table3", mrd_leads_table3, DEEP),
    Claim(
        "RSD: batch norm before the regressor raises the error",
        "rsd-table1",
        batch_norm_harms,
        DEEP,
    ),
    Claim("RSD: its error is below geodesic's and source only's", "rsd-table2", rsd_leads, DEEP),
    Claim("RSD: it closes the first angle, geodesic the last", "rsd-table2", angles_differ, DEEP),
    Claim("RSD: the error depends on the features' norm", "rsd-norms", norm_matters, DEEP),
    Claim("RSD: DANN and AFN change that norm", "rsd-norms", adaptation_moves_the_norm, DEEP),
)


def judge(claim: Claim, records: list[Record]) -> tuple[str, str]:
    """The measurement and the verdict."""
    if not records:
        return "no runs", NOT_TESTED
    try:
        measurement, agrees = claim.measure(records)
    except Incomplete:
        return "some of its runs are missing", NOT_TESTED
    if (budget := records[0].config["budget"]["name"]) in claim.budgets:
        return measurement, REPRODUCED if agrees else NOT_REPRODUCED
    return f"{measurement} ({'agrees' if agrees else 'disagrees'} at budget={budget})", NOT_TESTED


def build(found: Mapping[str, list[Record]]) -> Table:
    header = ["Paper and claim", "Experiment", "Our measurement", "Verdict"]
    lines = [
        [claim.text, claim.experiment, *judge(claim, found.get(claim.experiment, []))]
        for claim in CLAIMS
    ]
    notes = [
        "A claim about deep networks gets a verdict only at budget=paper. Each experiment's table "
        "names its seeds and substitutes.",
        "A comparison is between means, with no test of significance. A score counts as reached "
        f"within {TOLERANCE}, and a norm or an error as changed beyond 10%.",
        f"Toy scores are the mean of precision and recall, and {LEARNT} counts as learnt.",
    ]
    data = [dict[str, object](zip(header, line, strict=True)) for line in lines]
    return Table("The papers' claims", header, lines, notes, data, prose=True)
