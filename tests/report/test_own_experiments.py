"""The tables of topics, sets and PACS, against means and intervals taken from their records."""

from pathlib import Path
from statistics import fmean

from scipy import stats

from mrd.report import sections
from mrd.store import records


def built(name):
    runs = records.read_bundle(Path(__file__).parents[2] / f"results/{name}.jsonl")
    return runs, {one.name: one.table for one in sections.build(name, {"": runs})}


def cell(table, row, column):
    (line,) = (line for line in table.rows if line[0] == row)
    return line[table.header.index(column)]


def scores(runs, row, metric, **dataset):
    chosen = (run for run in runs if dataset.items() <= run.config["dataset"].items())
    in_order = sorted(chosen, key=lambda run: run.config["seed"])
    return [run.metrics[metric] for run in in_order if run.row == row]


def test_sets_are_averaged_and_paired_over_their_draws():
    runs, tables = built("sets")
    digits = scores(runs, "The default", "ami", name="digits")
    assert len(digits) == 5
    assert cell(tables["sets"], "The default", "Digits") == f"{fmean(digits):.3f}"
    ours, theirs = (
        scores(runs, row, "accuracy", name="musk1") for row in ("The default", "Wasserstein")
    )
    low, high = stats.ttest_rel(ours, theirs).confidence_interval()
    *labels, lead = tables["sets-differences"].rows[4][:4]
    assert labels == ["The default", "Wasserstein", "MUSK1"]
    assert lead.endswith(f"({low:+.3f} to {high:+.3f})")
    seconds = [sum(scores(runs, row, "distance_seconds")) for row in ("The default", "Wasserstein")]
    assert cell(tables["sets"], "The default", "Time") == f"{seconds[0] / seconds[1]:.2f}"


def test_draws_of_topics_are_grouped_by_their_number():
    runs, tables = built("topics")
    drawn = [run for run in runs if run.row == "Blend" and "draw" in run.config["dataset"]]
    few = [run.metrics for run in drawn if run.metrics["clusters"] <= 6]
    ami, count = (fmean(one[name] for one in few) for name in ("ami", "clusters"))
    shown = [
        cell(tables["topics"], "Blend", f"Reuters, 3 to 6 topics†, {x}")
        for x in ("AMI", "clusters")
    ]
    assert shown == [f"{ami:.3f}", f"{count:.0f}"]


def test_the_least_lead_on_pacs_is_that_of_its_worst_transfer():
    runs, tables = built("pacs")
    rows = "AdaptedClassifier", "Linear, source only"
    transfers = {(run.config["dataset"]["source"], run.config["dataset"]["target"]) for run in runs}
    means = [
        [fmean(scores(runs, row, "accuracy", source=a, target=b)) for row in rows]
        for a, b in transfers
    ]
    line = tables["pacs-differences"].rows[0]
    assert (*line[:2], line[5]) == (*rows, f"{min(ours - theirs for ours, theirs in means):+.3f}")
