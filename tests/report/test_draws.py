"""The tables of the unseen draws, and the verdict that rests on them."""

import copy
import re
from pathlib import Path

import pytest
from scipy import stats

from mrd.datasets import reuters
from mrd.report import draws, sections, verdicts
from mrd.store import records

ROOT = Path(__file__).parents[2]


def published(name):
    return records.read_bundle(ROOT / f"results/{name}.jsonl")


def tables(name, runs):
    return {one.name: one.table for one in sections.build(name, {"": runs})}


def on_draws(runs, row):
    return {
        run.config["dataset"]["draw"]: run for run in runs if draws.is_one(run) and run.row == row
    }


def test_differences_are_paired_on_the_draws_that_both_rows_have():
    runs = published("contest")
    ours, control = (on_draws(runs, row) for row in ("Blend with MRD", "Blend"))
    runs.remove(control.pop(3))
    pairs = [(ours[draw].metrics["ami"], run.metrics["ami"]) for draw, run in control.items()]
    low, high = stats.ttest_rel(*zip(*pairs, strict=True)).confidence_interval()
    built = tables("contest", runs)
    assert built["contest-differences"].rows[0][:3] == ["Blend with MRD", "Blend", "AMI"]
    assert built["contest-differences"].rows[0][3].endswith(f"({low:+.3f} to {high:+.3f})")
    assert [row[0] for row in built["contest"].rows if "(19 of 20)" in row[-1]] == ["Blend"]


@pytest.mark.parametrize(
    ("on_unseen", "expected"),
    [(0.2, "reproduced with changes"), (0, "inconclusive"), (-0.2, "not reproduced")],
)
def test_the_best_distance_must_lead_on_unseen_topics_too(on_unseen, expected):
    runs = copy.deepcopy(published("table1"))
    for run in (run for run in runs if run.row == "DDSC-MRD"):
        for metric in draws.METRICS.values():
            run.metrics[metric] += on_unseen if draws.is_one(run) else 0.2
    (found,) = (x for x in verdicts.judge_all({"table1": {"": runs}}) if "best distance" in x.name)
    assert found.lines[0].judgement.verdict == expected


def test_the_draws_stay_out_of_table1():
    runs = published("table1")
    named = [run for run in runs if not draws.is_one(run)]
    without, whole = tables("table1", named), tables("table1", runs)
    assert [*without] == ["table1", "table1-details", "table1-settings"]
    assert without["table1"] == whole["table1"]
    drawn = tables("table1", [*filter(draws.is_one, runs)])
    assert [*drawn] == ["table1-draws", "table1-differences", "table1-settings"]


def test_draws_differ_and_avoid_the_topics_used_in_tuning(monkeypatch):
    monkeypatch.setattr(reuters, "subset", lambda data, topics, abstracts: frozenset(topics))
    drawn = {reuters.drawn(Path(), draw) for draw in range(20)}
    assert (len(drawn), {*map(len, drawn)}) == (20, {5})
    for name in ("reuters", "reuters_dev"):
        listed = re.search(r"topics: \[(.*)\]", (ROOT / f"conf/dataset/{name}.yaml").read_text())
        assert not {*listed[1].split(", ")} & set().union(*drawn)
