"""Verdicts on copies of the published records, with their settings and scores changed."""

import copy
from pathlib import Path

import numpy as np
import pytest
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from pytest import approx
from scipy import stats
from stored_runs import restated

from mrd.datasets.sources import SOURCES
from mrd.report import sections, verdicts
from mrd.report.papers import table1, table2
from mrd.store import identity, records

RESULTS = Path(__file__).parents[2] / "results"
NOISE = (0.002, -0.003, 0.001)


def published(name):
    return sections.arrange(records.read_bundle(RESULTS / f"{name}.jsonl"), [])[""]


def lines_of(name, series):
    judged = verdicts.judge_all({name: series})
    return [line for line in verdicts.table(judged).data if line["Experiment"] == name]


def judged(name, runs, claim=""):
    """The claim's line under its first reading. test_readings.py has verdicts over several."""
    claims = verdicts.judge_all({name: {"": [*map(restated, runs)]}})
    found = next(one for one in claims if one.experiment == name and claim in one.name)
    first = (line for line in found.lines if line.reading == next(iter(found.claim.readings)))
    return verdicts.table([found._replace(best=next(first, found.best))]).data[0]


def verdict(name, runs, claim=""):
    return judged(name, runs, claim)["Verdict"]


def rescored(runs, metric, scores, seeds=10):
    """Seed 0's runs at several seeds, with each row's given score, or else the first given."""
    made = []
    for run in (run for run in runs if run.config["seed"] == 0):
        for seed in range(seeds):
            made.append(copy.deepcopy(run))
            score = scores.get(run.row, next(iter(scores.values())))
            made[-1].config["seed"] = seed
            if "draw" in run.config["dataset"]:
                made[-1].config["dataset"]["draw"] = seed
            names = (name for name in run.metrics if name.startswith(f"{metric}@half"))
            for place, name in enumerate([metric, *names]):
                made[-1].metrics[name] = score + NOISE[(seed + place + len(run.row)) % 3]
    return made


def test_a_lead_has_the_paired_interval_of_its_averages():
    runs = rescored(published("table3"), "accuracy", {"SC": 0.7, "MMD": 0.8, "MRD": 0.81}, 3)
    for run, noise in zip(runs, np.random.default_rng(0).normal(0, 0.002, len(runs)), strict=True):
        run.metrics["accuracy"] += noise
    line = judged("table3", runs)
    ours, theirs = (
        [
            np.mean(
                [r.metrics["accuracy"] for r in runs if (r.row, r.config["seed"]) == (row, seed)]
            )
            for seed in range(3)
        ]
        for row in ("MRD", "MMD")
    )
    assert (line["low"], line["high"]) == approx(
        stats.ttest_rel(ours, theirs).confidence_interval()
    )
    assert line["paper"] == approx(0.8842 - 0.8521)
    assert (line["Verdict"], line["Runs"]) == (
        "smaller than claimed",
        "budget=cpu, no target labels",
    )


@pytest.mark.parametrize(
    ("mrd", "seeds", "expected"),
    [
        (0.9, 3, "reproduced with changes"),
        (0.82, 6, "smaller than claimed"),
        (0.801, 3, "smaller than claimed"),
        (0.8, 3, "no lead found"),
        (0.7, 3, "not reproduced"),
        (0.9, 2, "too few runs"),
        (0.7, 1, "too few runs"),
    ],
)
def test_a_lead_must_clear_the_spread_and_reach_the_papers(mrd, seeds, expected):
    runs = rescored(published("table3"), "accuracy", {"MMD": 0.8, "MRD": mrd}, seeds)
    assert verdict("table3", runs) == expected


def test_an_interval_that_holds_zero_and_the_papers_effect_says_what_would_decide():
    runs = rescored(published("table3"), "accuracy", {"MMD": 0.8, "MRD": 0.85}, seeds=3)
    for run in runs:
        run.metrics["accuracy"] = 0.8 + (0.05 * run.config["seed"] if run.row == "MRD" else 0)
    line = judged("table3", runs)
    assert line["low"] < 0 < line["paper"] < line["high"]
    # An effect of one deviation needs ten runs.
    assert (line["Verdict"], line["Remark"]) == ("inconclusive", "about 10 seeds would decide it")


@pytest.mark.parametrize(("seeds", "best"), [(3, "budget=extended"), (2, "budget=cpu")])
def test_a_claim_has_one_line_at_the_largest_budget_with_enough_seeds(seeds, best):
    short = rescored(published("table3"), "accuracy", {"MMD": 0.8, "MRD": 0.9}, 3)
    longer = rescored(short, "accuracy", {"MMD": 0.8, "MRD": 0.7}, seeds)
    for run in longer:
        run.config["budget"]["name"] = "extended"
    for run in short + longer:
        run.metrics.update({key: run.metrics["accuracy"] for key in run.metrics if "oracle" in key})
    series = sections.arrange([*map(restated, short + longer)], [*map(restated, short)])
    (found,) = (one for one in verdicts.judge_all({"table3": series}) if "adapts" in one.name)
    assert found.best.basis.startswith(best)
    assert found.lines[-1].basis.startswith("yours, budget=cpu")
    # Each of the two readings has a line for either budget, and one for the user's runs.
    assert [row[0] for row in verdicts.table([found]).rows] == [found.name, *[""] * 5]


def test_clusterings_are_judged_over_documents():
    runs = published("table1")
    assert judged("table1", runs, "DDSC beats")["interval_over"] == "documents"
    assert (
        "the options of our own distances" in judged("table1", runs)["Chosen on the scored labels"]
    )
    for run in runs:
        for name in [name for name in run.metrics if "@half" in name]:
            del run.metrics[name]
    line = judged("table1", runs, "DDSC beats")
    assert line["Verdict"] == "inconclusive" and "no halves" in line["Remark"]


def test_whole_reuters_stories_are_a_change_of_data():
    runs = published("table1")
    assert "abstracts" not in judged("table1", runs)["Changes from the paper"]
    for run in runs:
        run.config["dataset"].pop("abstracts", None)  # as in the records of 0.2.0
    assert "dataset.abstracts=False" in judged("table1", runs)["Changes from the paper"]


def test_a_budgets_name_is_not_its_protocol():
    runs = rescored(published("table3"), "accuracy", {"MMD": 0.8, "MRD": 0.9})
    for run in runs:
        run.config["budget"]["name"] = "paper"
        run.config["task"]["backbone"]["name"] = "resnet50.a1_in1k"
    line = judged("table3", runs)
    assert line["Verdict"] == "reproduced with changes"
    for change in (
        "Budget: frozen=True, steps=300",
        "Weights: backbone.name=resnet50.a1",
        "Recipe:",
    ):
        assert change in line["Changes from the paper"]


@pytest.fixture(scope="module")
def at_the_papers_protocol():
    runs = rescored(published("table3"), "accuracy", {"MMD": 0.8, "MRD": 0.9}, 3)
    with initialize_config_module("mrd.conf", version_base="1.3"):
        options = ["task=adaptation", "budget=paper"]
        paper = OmegaConf.to_container(compose("config", options), resolve=True)
    for run in runs:
        run.config["task"] = paper["task"]
        run.config["distance"] = paper["distance"] if run.row == "MRD" else run.config["distance"]
    return runs


# No option of ours lets a run choose its weight or its epoch by the target's labels.
WITHOUT_LABELS = (
    "the last step's score, where the paper's framework takes the best epoch's, "
    "a weight chosen without target labels, where the paper tunes it."
)


def test_the_papers_budget_departs_only_in_choosing_without_labels(at_the_papers_protocol):
    line = judged("table3", at_the_papers_protocol)
    assert line["Changes from the paper"] == f"Recipe: {WITHOUT_LABELS}"
    chosen = "the rule for the weight, on all six transfers at another seed"
    assert line["Chosen on the scored labels"] == chosen


def test_only_a_claim_with_no_change_is_plainly_reproduced():
    runs = published("robustness")
    assert verdict("robustness", runs) == "reproduced"
    runs[0].config["task"]["trials"] = 10
    assert verdict("robustness", runs) == "reproduced with changes"


def test_one_change_is_named(at_the_papers_protocol):
    runs = copy.deepcopy(at_the_papers_protocol)
    for run in runs:
        run.config["task"]["optimiser"]["learning_rate"] = 0.01
    changes = judged("table3", runs)["Changes from the paper"]
    assert changes == f"Recipe: optimiser.learning_rate=0.01, {WITHOUT_LABELS}"


@pytest.mark.parametrize(
    ("chosen", "named"), [("bfloat16", "precision=bfloat16, "), ("float32", "")]
)
def test_an_automatic_precision_counts_as_the_one_chosen(chosen, named, at_the_papers_protocol):
    runs = copy.deepcopy(at_the_papers_protocol)
    for run in runs:
        run.config["task"]["precision"] = "auto"
        run.provenance["hardware"]["precision"] = chosen
    assert judged("table3", runs)["Changes from the paper"] == f"Recipe: {named}{WITHOUT_LABELS}"


def test_the_study_of_norms_has_the_appendixs_steps_at_the_papers_budget():
    with initialize_config_module("mrd.conf", version_base="1.3"):
        steps = [
            compose("config", [f"experiment={name}", "budget=paper"]).task.steps
            for name in ("rsd-norms", "rsd-table1")
        ]
    assert steps == [10000, 20000]


@pytest.mark.parametrize("spoil", ["steps", "data", "generated", "revised", "transfer"])
def test_a_clear_lead_does_not_count_if(spoil, monkeypatch):
    runs = rescored(published("table3"), "accuracy", {"MMD": 0.8, "MRD": 0.9})
    for run in (run for run in runs if run.row == "MRD"):
        run.config["task"]["steps"] *= 10 if spoil == "steps" else 1
        run.config["task"]["generated"] = spoil == "generated"
        run.provenance["data"]["office31.tar.gz"] += "0" * (spoil == "data")
    if spoil == "revised":
        monkeypatch.setitem(identity._listing()["MRD"], "revision", 99)
    if spoil == "transfer":
        runs = [run for run in runs if run.config["dataset"]["source"] != "dslr"]
    unlike = spoil in ("steps", "data")
    assert verdict("table3", runs) == ("inconclusive" if unlike else "not tested")


def test_table2_needs_every_data_set_and_a_lead_on_each():
    runs = rescored(published("table2"), "fd_resnet18", {"WGAN-GP": 20, "SMRDGAN": 10})
    cifar = [run for run in runs if run.config["names"]["dataset"] == "cifar10"]
    assert verdict("table2", cifar) == verdict("table2", runs, "CelebA") == "not tested"
    assert verdict("table2", runs) == "reproduced with changes"
    faces = copy.deepcopy(cifar)
    for run in faces:
        run.config["names"]["dataset"] = "celeba"
        run.provenance["materials"] = ["CelebA from a sample"]
    for run in cifar:
        run.metrics["fd_resnet18"] += 11 * (run.row == "SMRDGAN")
    assert verdict("table2", runs + faces) == "not reproduced"
    line = judged("table2", runs + faces, "CelebA")
    assert line["Verdict"] == "reproduced with changes"
    assert "Data: CelebA from a sample" in line["Changes from the paper"]


@pytest.mark.parametrize(
    ("same_critic", "expected"), [(20, "reproduced with changes"), (10.5, "smaller than claimed")]
)
def test_the_gans_lead_is_tested_on_one_critic(same_critic, expected):
    scores = {"WGAN-GP": 20, "SMRDGAN": 10, "SMMDGAN, normalisation=batch": same_critic}
    runs = rescored(published("table2"), "fd_resnet18", scores)
    cifar = next(run for run in runs if run.config["names"]["dataset"] == "cifar10")
    for run in (run for run in runs if run.row == "SMMDGAN, normalisation=batch"):
        run.config["names"]["dataset"], run.config["dataset"] = "cifar10", cifar.config["dataset"]
    line = judged("table2", runs, "critic")
    assert (line["Verdict"], line["paper"]) == (expected, approx(1 - 46.5 / 57.6))


def at_full_budget(smaller, distances):
    """Copies of the runs at seed 0, with each row's given distance."""
    runs = [copy.deepcopy(run) for run in smaller if run.config["seed"] == 0]
    for run in runs:
        run.config["budget"]["name"] = "paper"
        run.metrics.update(fd_inception_v3=distances[run.row], spread_fd_inception_v3=1.5)
    return runs


def by_budget(series):
    grids = {mark: sections.grid_of("table2", runs) for mark, runs in series.items()}
    return table2.EXPERIMENTS[0].across_budgets(grids)


def gans_on_fashion():
    runs = sections.at_budget(records.read_bundle(RESULTS / "table2.jsonl"), "extended")
    return [run for run in runs if run.config["names"]["dataset"] == "fashion_mnist"]


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        (12, "reproduced with changes"),
        (17.5, "smaller than claimed"),
        (20.5, "no lead found"),
        (30, "not reproduced"),
    ],
)
def test_one_training_at_the_papers_budget_borrows_the_smaller_seeds_spread(ours, expected):
    smaller = gans_on_fashion()
    full = at_full_budget(smaller, {"SMRDGAN": ours, "WGAN-GP": 20, "SMMDGAN": 20})
    series = {"budget=extended": smaller, "budget=paper": full}
    line, _ = by_budget(series).rows
    by_seed = sorted(smaller, key=lambda run: run.config["seed"])
    mrd, rival = (
        np.log([run.metrics["fd_inception_v3"] for run in by_seed if run.row == row])
        for row in ("SMRDGAN", "WGAN-GP")
    )
    ends = stats.t.interval(0.95, 4, np.log(20 / ours), np.std(rival - mrd, ddof=1))
    low, high = 1 - np.exp(-np.array(ends))
    assert line[:3] == ["Fashion-MNIST", "WGAN-GP", f"{1 - 16.9 / 24.3:.1%}"]
    assert line[3].startswith(f"{1 - np.exp(np.mean(mrd - rival)):.1%} (")
    assert line[4] == f"{1 - ours / 20:.1%} ({low:.1%} to {high:.1%})"
    assert line[5:] == [f"{ours:.2f} [1.50] against 20.00 [1.50]", expected]


def test_a_second_training_at_the_papers_budget_narrows_the_interval():
    smaller = gans_on_fashion()
    first = at_full_budget(smaller, {"SMRDGAN": 10, "WGAN-GP": 20, "SMMDGAN": 20})
    second = at_full_budget(smaller, {"SMRDGAN": 20, "WGAN-GP": 20, "SMMDGAN": 20})
    for run in second:
        run.config["seed"] = 1
    widths = []
    for runs in (first, first + second):
        line = by_budget({"budget=extended": smaller, "budget=paper": runs}).data[0]
        widths.append(np.log((1 - line["low"]) / (1 - line["high"])))
    assert widths[0] / widths[1] == approx(2**0.5)


def test_a_lead_at_the_papers_budget_names_a_collapse_and_a_shortened_run():
    smaller = gans_on_fashion()
    full = at_full_budget(smaller, {"SMRDGAN": 10, "WGAN-GP": 20, "SMMDGAN": 20})
    for run in full:
        run.metrics["collapsed"] = run.row == "WGAN-GP"
    notes = " ".join(by_budget({"budget=extended": smaller, "budget=paper": full}).notes)
    assert "Collapsed runs: 1 of 1 for WGAN-GP on Fashion-MNIST." in notes
    assert "steps=4000" in notes and "scorer.name=inception_v3.tv_in1k" in notes


def test_one_training_at_the_papers_budget_changes_no_verdict():
    runs = records.read_bundle(RESULTS / "table2.jsonl")
    runs = [run for run in runs if run.config["budget"]["name"] != "paper"]
    full = [copy.deepcopy(run) for run in sections.at_budget(runs, "extended")]
    full = [run for run in full if run.config["seed"] == 0 and table2.column(run) != "CelebA"]
    for run in full:
        run.config["budget"]["name"] = "paper"
        run.metrics["fd_inception_v3"] = 1 if run.row == "SMRDGAN" else 50
    without, with_full = (sections.arrange(runs + more, []) for more in ([], full))
    before, after = (verdicts.judge_all({"table2": series}) for series in (without, with_full))
    assert [one.best for one in after] == [one.best for one in before]
    assert sections.build("table2", with_full)[-1].name == "table2-budgets"
    assert "table2-budgets" not in [section.name for section in sections.build("table2", without)]


def test_a_users_training_at_the_papers_budget_is_marked_and_needs_five_smaller_seeds():
    smaller = gans_on_fashion()
    full = at_full_budget(smaller, {"SMRDGAN": 10, "WGAN-GP": 20, "SMMDGAN": 20})
    series = {"budget=extended": smaller, "yours, budget=paper": full}
    assert [line[0] for line in by_budget(series).rows] == ["Fashion-MNIST (yours)"] * 2
    series["budget=extended"] = [run for run in smaller if run.config["seed"] < 4]
    assert by_budget(series) is None


WITH_BN = {"Source only with BN": 0.6, "DANN with BN": 0.6}


@pytest.mark.parametrize(
    ("name", "claim", "metric", "agreeing", "disagreeing"),
    [
        ("figure1", "0.5%", "search_error", {"": -0.01}, {"": 0.1}),
        ("figure1", "faster", "cvxpy_seconds", {"": 9}, {"": 0.0031}),
        ("robustness", "", "linear_violations", None, {"": 0.5}),
        ("figure2", "circles", "recall", {"MMD": 0.7, "MRD": 0.99}, {"MMD": 0.9, "MRD": 0.5}),
        ("figure2", "learns the spiral", "recall", {"MRD": 0.9}, {"MRD": 0.4}),
        ("figure2", "fail", "recall", {"MMD": 0.4}, {"MMD": 0.4, "Sinkhorn": 0.9}),
        ("table1", "our recipe", "ami ari", {"DDSC-MRD": 0.8}, {"DDSC-MRD": 0.6}),
        ("table1", "best", "ami ari", {"SC": 0.6, "DDSC-MRD": 0.8}, {"SC": 0.6, "DDSC-LOT": 0.8}),
        (
            "rsd-table1",
            "",
            "running_statistics_mae",
            {"DANN": 0.4, **WITH_BN},
            {"DANN": 0.8, **WITH_BN},
        ),
        (
            "rsd-table2",
            "error",
            "running_statistics_mae",
            {"": 0.6, "RSD": 0.4},
            {"": 0.4, "RSD": 0.6},
        ),
        (
            "rsd-table2",
            "angle",
            "running_statistics_last_cosine",
            {"": 0.1, "Geodesic": 0.3},
            {"": 0.2, "Geodesic": 0.1},
        ),
        (
            "rsd-norms",
            "depends",
            "running_statistics_mae",
            {"": 1, "Equation 8, R = 25": 2},
            {"": 1},
        ),
        (
            "rsd-norms",
            "AFN",
            "running_statistics_feature_norm",
            {"": 90, "Source only": 50},
            {"": 50, "AFN": 90},
        ),
    ],
)
def test_each_claim_points_the_right_way(name, claim, metric, agreeing, disagreeing):
    def scored(scores):
        runs = published(name)
        names = {key for run in runs for key in run.metrics}
        for key in (key for key in names if key.rstrip("_0123456789") in metric.split()):
            runs = rescored(runs, key, scores) if scores else runs
        for run in runs:
            if claim == "angle":
                run.metrics["running_statistics_first_cosine"] = 0.99 if run.row == "RSD" else 0.9
            if name == "figure1":
                run.metrics.update({f"search_seconds_{size}": 5 for size in (10, 20, 30, 40, 50)})
        return verdict(name, runs, claim)

    assert scored(agreeing).startswith("reproduced")
    assert scored(disagreeing) == "not reproduced"


@pytest.mark.parametrize(
    ("running", "domain", "expected", "beside"),
    [
        (0.3, 0.6, "reproduced with changes", "not reproduced"),
        (0.6, 0.3, "not reproduced", "reproduced with changes"),
    ],
)
def test_regression_methods_are_compared_under_one_kind_of_statistics(
    running, domain, expected, beside
):
    runs = rescored(published("rsd-table2"), "mae", {"Source only": 0.9, "RSD": 0.1})
    runs = rescored(runs, "running_statistics_mae", {"Source only": 0.5, "RSD": running})
    runs = rescored(runs, "domain_statistics_mae", {"Source only": 0.5, "RSD": domain})
    (found,) = (x for x in verdicts.judge_all({"rsd-table2": {"": runs}}) if "error is" in x.name)
    outcomes = {line.reading: line.judgement.verdict for line in found.lines}
    assert (outcomes["running statistics"], outcomes["domain statistics"]) == (expected, beside)
    assert found.best.judgement.verdict == "holds under some readings"


def test_records_with_angles_under_domain_statistics_alone_are_judged_under_those():
    runs = rescored(
        published("rsd-table2"), "domain_statistics_last_cosine", {"": 0.2, "Geodesic": 0.1}
    )
    for run in runs:
        del run.metrics["running_statistics_last_cosine"]
    (found,) = (x for x in verdicts.judge_all({"rsd-table2": {"": runs}}) if "angle" in x.name)
    (line,) = found.lines
    assert (line.basis, line.judgement.verdict) == (
        "budget=cpu, domain statistics",
        "not reproduced",
    )
    assert found.best.judgement[:2] == ("too few runs", "1 of its 2 readings")


@pytest.mark.parametrize(
    ("baseline", "expected"), [(0.82, "reproduced with changes"), (0.7, "inconclusive")]
)
def test_fine_tuning_is_judged_at_its_own_budget_and_needs_the_papers_baseline(baseline, expected):
    frozen = published("table3")
    assert verdict("table3", frozen, "fine-tuned") == "not tested"
    networks = [run for run in frozen if "weight" in run.metrics]
    tuned = rescored(networks, "accuracy", {"Source only": baseline, "MRD": 0.9}, 3)
    for run in tuned:
        run.config["budget"]["name"] = "extended"
        run.config["task"]["last_stage"]["steps"] = 9
        run.metrics.update(last_stage_change=0.01, oracle_accuracy=run.metrics["accuracy"])
    series = sections.arrange(frozen + tuned, [])
    line, _ = (one for one in lines_of("table3", series) if "fine-tuned" in one["Paper and claim"])
    assert (line["Verdict"], line["Runs"]) == (expected, "budget=extended, no target labels")
    assert "last_stage.steps=9" in line["Changes from the paper"]
    tables = {section.name: section.table for section in sections.build("table3", series)}
    assert tables["table3"] == sections.build("table3", {"": frozen})[0].table
    extended = tables["table3-details-extended"]
    first = dict(zip(extended.header, extended.rows[0], strict=True))
    assert (first["Method"], first["A→W"]) == ("Source only", f"{baseline:.3f} ± 0.003")
    # The copies keep seed 0's score for each weight, which is what they had before the last stage.
    starts = [
        r.metrics["accuracy"] for r in frozen if (r.row, r.config["seed"]) == ("Source only", 0)
    ]
    assert first["Frozen"] == f"{np.mean(starts):.3f} ± 0.000"


def test_another_archive_is_a_change_of_data():
    for place, download in (SOURCES["bbc"].places | SOURCES["bbcsport"].places).items():
        assert download["checksum"].startswith(table1.ARCHIVES[Path(place).name])
    runs = published("table1")
    for run in runs:
        run.provenance["data"] = dict.fromkeys(run.provenance["data"], "0")
    assert "another bbc-fulltext.zip" in judged("table1", runs)["Changes from the paper"]


def test_a_literal_reading_in_the_main_row_does_not_test_our_recipe():
    literal = (run for run in published("table1") if "dense graph" in run.row)
    runs = [run._replace(row="DDSC-MRD") for run in literal]
    assert verdict("table1", runs, "our recipe") == "not tested"
