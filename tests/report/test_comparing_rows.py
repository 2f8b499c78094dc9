"""mrd-report's --against and --choose-on, on records whose right answers are known."""

import csv
import shutil

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from stored_runs import made_up

from mrd.store import records

HARDWARE = {"processor": "a processor", "threads": 1}


@pytest.fixture
def add(tmp_path):
    """Adds a run of a user's own task for each score, with seeds from 0 or from `first`."""

    def add_runs(
        distance,
        dataset,
        scores,
        rate=1,
        metric="accuracy",
        first=0,
        name="mine",
        chosen=None,
        **more,
    ):
        hardware = HARDWARE | ({"precision": chosen} if chosen else {})
        for seed, score in enumerate(scores, first):
            config = {
                "task": {"_target_": "lab.Task", "rate": rate, **more},
                "dataset": {"_target_": f"lab.{dataset}"},
                "distance": {"_target_": f"lab.{distance}"},
                "budget": {"name": "cpu"},
                "seed": seed,
                "names": {"task": "lab", "dataset": dataset, "distance": distance},
            }
            folder = tmp_path / "runs/lab" / f"{distance}-{dataset}-{rate}-{seed}-{more}"
            metrics = score if isinstance(score, dict) else {metric: score}
            records.write(made_up(folder, "lab.Task", config, metrics, hardware=hardware))
            records.enrol(tmp_path, name, folder, distance)

    return add_runs


@pytest.fixture
def report(tmp_path, report_command):
    """The table's rows by their first cell, its notes, its CSV's lines and its LaTeX."""

    def build(options, metric="accuracy"):
        report_command("mine", "--outputs", str(tmp_path), "--metric", metric, *options.split())
        stem = tmp_path / "tables" / f"mine-{metric}"
        lines = stem.with_suffix(".md").read_text(encoding="utf-8").splitlines()
        header, _, *rows = (line[2:-2].split(" | ") for line in lines if line.startswith("|"))
        with stem.with_suffix(".csv").open(encoding="utf-8") as file:
            data = [*csv.DictReader(file)]
        notes = " ".join(line for line in lines if line.startswith("- "))
        latex = stem.with_suffix(".tex").read_text(encoding="utf-8")
        table = {}
        for row in (dict(zip(header, row, strict=True)) for row in rows):
            if row.pop("", None) == "lead":  # It belongs to the row above.
                table[[*table][-1]] |= {f"{key}, lead": text for key, text in row.items() if text}
            else:
                table[row[header[0]]] = row
        return table, notes, data, latex

    return build


def test_a_lead_is_paired_on_each_data_set_and_on_average(add, report):
    scores = np.random.default_rng(0).uniform(size=(2, 2, 4))
    for distance, row in zip(("new", "mrd"), scores, strict=True):
        for dataset, values in zip("ab", row, strict=True):
            add(distance, dataset, values.tolist())
    add("new", "a", [9.0], first=4)  # It has no partner, so it moves no lead.
    rows, notes, data, latex = report("--against mrd")
    line = next(line for line in data if (line["distance"], line["dataset"]) == ("new", "a"))
    for heading, name, (new, old) in [
        ("dataset=a", "accuracy_lead", scores[:, 0]),
        ("Average", "accuracy_average_lead", scores.mean(1)),
    ]:
        low, high = stats.ttest_rel(new, old).confidence_interval()
        text = f"{np.mean(new - old):+.3f} ({low:+.3f} to {high:+.3f})"
        assert rows["new"][f"{heading}, lead"] == text
        assert text.partition(" ")[2].replace("-", "$-$") in latex
        assert (float(line[f"{name}_low"]), float(line[f"{name}_high"])) == approx((low, high))
    assert "Selection: none" in notes and "Selection: none" in line["selection"]
    assert "No row was tuned" in notes


@pytest.mark.parametrize(
    ("metric", "options", "lead"),
    [("mae", "", "+0.100"), ("cost", "", "-0.100"), ("cost", "--best lowest", "+0.100")],
)
def test_a_lead_above_zero_is_better_where_the_direction_is_known(
    add, report, metric, options, lead
):
    add("new", "a", [0.1, 0.3], metric=metric)
    add("mrd", "a", [0.2, 0.4], metric=metric)
    rows, notes, *_ = report(f"--against mrd {options}", metric)
    assert rows["new"][f"{metric}, lead"].startswith(lead)
    assert ("above 0 is better" in notes) == (lead == "+0.100")


def test_one_run_has_no_interval_and_unshared_seeds_are_said_to_be_unpaired(add, report):
    add("mrd", "a", [0.2, 0.4])
    add("once", "a", [0.5])
    add("apart", "a", [0.5, 0.6], first=7)
    rows, notes, data, _ = report("--against mrd")
    assert rows["once"]["accuracy, lead"] == "+0.200 (one run)"
    assert rows["apart"]["accuracy, lead"].endswith(") unpaired") and "over seeds" in notes
    assert next(line for line in data if line["distance"] == "once")["accuracy_lead_low"] == ""


def test_runs_with_halves_get_an_interval_over_documents(add, report):
    def on_halves(score, halves):
        return {"ami": score} | {f"ami@half{k}": one for k, one in enumerate(halves, 1)}

    add("new", "a", [on_halves(0.8, [0.9, 0.5, 0.8, 0.6])] * 2)
    add("mrd", "a", [on_halves(0.7, [0.6] * 4)] * 2)
    rows, notes, *_ = report("--against mrd", "ami")
    reach = stats.t.ppf(0.975, 4) * np.std([0.9, 0.5, 0.8, 0.6] * 2, ddof=1)
    assert rows["new"]["ami, lead"] == f"+0.100 ({0.1 - reach:+.3f} to {0.1 + reach:+.3f})"
    assert "over documents" in notes


@pytest.fixture
def searched(add):
    """On `dev`, new is best at rate 1 and mrd at rate 2. On `test` it is the other way round."""
    for rate, (good, bad) in {1: (0.9, 0.5), 2: (0.5, 0.9)}.items():
        add("new", "dev", [good, good], rate)
        add("new", "test", [bad, bad + 0.02], rate)
        add("mrd", "dev", [bad, bad], rate)
        add("mrd", "test", [good - 0.1, good - 0.1], rate)


@pytest.mark.usefixtures("searched")
def test_settings_are_chosen_on_one_data_set_and_scored_on_the_others(report):
    rows, notes, data, latex = report("--choose-on dataset=dev --against mrd")
    assert [*rows["new"].values()][:4] == ["new", "task.rate=1", "2", "0.510 ± 0.014"]
    assert [*rows["mrd"].values()][:4] == ["mrd", "task.rate=2", "2", "0.400 ± 0.000"]
    assert rows["new"]["dataset=test, lead"].startswith("+0.110 (")
    rule = "the highest mean accuracy on dataset=dev"
    assert rule in notes and "were chosen on dataset=dev" in latex.partition("\\end{tabular}}")[2]
    assert all(rule in line["selection"] for line in data)
    assert {(line["dataset"], line["chosen_settings"]) for line in data} == {
        ("test", "task.rate=1"),
        ("test", "task.rate=2"),
    }
    assert "No row was tuned" in notes
    assert report("--choose-on dataset=dev --best lowest")[0]["new"]["dataset=test"][:5] == "0.910"


@pytest.mark.usefixtures("searched")
def test_a_lucky_extra_seed_does_not_win_the_choice(add, report):
    add("new", "dev", [5.0], rate=2, first=2)
    assert report("--choose-on dataset=dev")[0]["new"]["Chosen settings"] == "task.rate=1"


@pytest.mark.usefixtures("searched")
def test_a_row_that_cannot_be_chosen_or_scored_says_so(add, report):
    add("plain", "test", [0.3])
    add("untried", "test", [0.3], rate=1)
    add("untried", "test", [0.6], rate=2)
    add("unscored", "dev", [0.6], rate=1)
    add("unscored", "dev", [0.3], rate=2)
    add("unscored", "test", [0.9], rate=2)
    rows = report("--choose-on dataset=dev")[0]
    assert {name: rows[name]["dataset=test"] for name in ("plain", "untried", "unscored")} == {
        "plain": "0.300",
        "untried": "not run",
        "unscored": "not run",
    }


def test_a_setting_that_follows_the_data_set_is_no_part_of_the_choice(add, report):
    for rate in (1, 2):
        add("new", "dev", [rate / 4], rate, gamma=0.1)
        add("new", "test", [rate / 10], rate, gamma=0.01)
    row = report("--choose-on dataset=dev")[0]["new"]
    assert row["dataset=test"] == "0.200"
    assert row["Chosen settings"] == "task.rate=2; task.gamma is not the same in all its runs"


@pytest.mark.usefixtures("searched")
def test_tuning_on_the_scored_labels_is_named(add, report):
    _, notes, data, latex = report("--where task.rate=2 --against mrd")
    assert "best of the 2 settings that you ran on them: mrd; new" in notes
    assert "Some settings were chosen on the scored labels.\\par" in latex
    assert all("2 settings" in line["tuned_on_scored_labels"] for line in data)
    assert "whose runs had the same data: mrd; new" in report("--choose-on seed=0")[1]
    add("new", "test", [0.1], rate=3, name="an-earlier-search")
    assert "the 2 settings that you ran on them: new." in report("--choose-on dataset=dev")[1]


@pytest.mark.usefixtures("searched")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--against mrd", "differ in task.rate.*--choose-on"),
        ("--against mdr --where task.rate=1", "no row of this table. These are: mrd; new"),
        ("--against mrd --rows distance,task.rate", "Name one of: mrd,1; mrd,2"),
        ("--choose-on dataset=val", "These exist: dev; test"),
        ("--where dataset=dev,val", "No finished run has dataset=val"),
        ("--where dataset=[dev", "No finished run has dataset=.dev"),
        ("--choose-on dev", "--choose-on takes key=value"),
        ("--choose-on rate=1", "Try task.rate"),
        ("--choose-on dataset=dev --where dataset=dev", "none is left to score"),
        ("--choose-on distance=mrd", "both --rows and --choose-on"),
    ],
)
def test_mistakes_are_explained(report, options, message):
    with pytest.raises(SystemExit, match=message):
        report(options)


@pytest.mark.parametrize(
    "where", ["--where dataset=a --where dataset=c", "--where dataset=a,c", "--where dataset=c,a,c"]
)
@pytest.mark.parametrize("more", ["", "--against mrd"])
def test_each_value_of_a_condition_gets_its_column(add, report, where, more):
    for dataset, score in zip("abc", (0.1, 0.2, 0.4), strict=True):
        add("mrd", dataset, [score])
    row = report(f"{where} {more}")[0]["mrd"]
    assert (row["dataset=a"], row["dataset=c"]) == ("0.100", "0.400") and "dataset=b" not in row
    assert row.get("Average") == ("0.250" if more else None)


def test_several_values_of_a_setting_get_rows_and_seeds_are_averaged(add, report):
    for rate in (1, 2, 3):
        add("mrd", "a", [rate / 10, 0.9, 0.9, rate / 10], rate)
    data = report("--where task.rate=1,3 --where seed=0,3")[2]
    assert sorted((x["task.rate"], x["seed"], x["accuracy"]) for x in data) == [
        (rate, seed, f"0.{rate}") for rate in "13" for seed in "03"
    ]


def test_a_value_that_the_other_conditions_rule_out_is_not_named_in_the_title(add, report):
    add("mrd", "a", [0.1])
    add("new", "b", [0.2])
    with pytest.raises(SystemExit, match="No finished run has dataset=b and distance=mrd"):
        report("--where dataset=a,b --where distance=mrd")


def test_a_name_with_a_comma_is_one_value(add, report):
    for distance in "mrd", "mrd,wide", "wide":
        add(distance, "a", [0.1])
    assert [*report("--rows row --where row=mrd,wide")[0]] == ["mrd,wide"]


@pytest.mark.parametrize("options", ["dataset=a --choose-on dataset=b", "dataset=a,b"])
def test_settings_are_chosen_on_the_mean_of_several_data_sets(add, report, options):
    """Each of the other two rates is the best on one of the data sets."""
    for rate, scores in {1: (0.9, 0.1, 0.3), 2: (0.6, 0.6, 0.4), 3: (0.1, 0.9, 0.5)}.items():
        for dataset, score in zip("abc", scores, strict=True):
            add("new", dataset, [score], rate)
    row = report(f"--choose-on {options}")[0]["new"]
    assert [*row.values()] == ["new", "task.rate=2", "3", "0.400"]


@pytest.mark.usefixtures("searched")
def test_a_condition_on_the_data_shown_keeps_the_data_to_choose_on(add, report):
    add("new", "other", [0.1])
    row = report("--choose-on dataset=dev --where dataset=test")[0]["new"]
    assert [*row.values()] == ["new", "task.rate=1", "2", "0.510 ± 0.014"]


def test_a_table_of_regressions_names_their_statistics(add, report):
    add("new", "a", [0.1], statistics="domain")
    assert "Batch-norm statistics: domain" in report("")[3].partition("\\end{tabular}}")[2]


def test_no_option_is_dropped_for_being_given_twice(add, report, capsys):
    add("mrd", "a", [0.1], rate=7)
    assert [*report("--rows distance --rows task.rate")[0]["mrd"].values()] == ["mrd", "7", "0.100"]
    with pytest.raises(SystemExit):
        report("--against mrd --against new")
    assert "--against is given twice" in capsys.readouterr().err


def test_an_average_is_the_mean_of_the_cells_shown(add, report):
    add("mrd", "a", [0.2, 0.2])
    add("mrd", "b", [0.4, 0.4, 1.0, 1.0])
    add("new", "a", [0.3, 0.5])
    add("new", "b", [0.4, 0.4, 0.2, 0.4])
    rows = report("--against mrd")[0]
    assert (rows["mrd"]["Average"], rows["new"]["Average"]) == ("0.450", "0.375")
    assert rows["new"]["Average, lead"].startswith("-0.075 (")


def test_only_the_users_own_rows_are_said_to_be_tuned_by_them(add, report, tmp_path):
    add("mrd", "a", [0.1, 0.2])
    add("new", "a", [0.1, 0.2])
    records.write_bundle(tmp_path / "published/mine.jsonl", records.finished(tmp_path, "mine"))
    for folder in ("runs", "experiments"):
        shutil.rmtree(tmp_path / folder)
    add("mrd", "a", [0.3], rate=5, name="another")
    assert "No row was tuned" in report(f"--published {tmp_path}/published --against mrd")[1]


def test_the_notes_say_whose_row_is_the_rival(add, report, tmp_path):
    add("mrd", "a", [0.1, 0.2])
    records.write_bundle(tmp_path / "published/mine.jsonl", records.finished(tmp_path, "mine"))
    for folder in ("runs", "experiments"):
        shutil.rmtree(tmp_path / folder)
    add("new", "a", [0.3, 0.5])
    notes = report(f"--published {tmp_path}/published --against mrd")[1]
    assert "Leads are over mrd (published)," in notes


def test_an_unknown_metric_is_not_maximised_by_guess(add, report):
    add("new", "dev", [0.1], metric="cost")
    add("new", "test", [0.1], metric="cost")
    with pytest.raises(SystemExit, match="--best highest or --best lowest"):
        report("--choose-on dataset=dev", "cost")


def test_a_lead_says_where_its_pair_ran_in_two_precisions(add, report):
    for distance, dataset in ("mrd", "a"), ("mrd", "b"), ("new", "a"):
        add(distance, dataset, [0.5, 0.6], precision="auto", chosen="bfloat16")
    assert "precision=auto" not in report("--against mrd")[1]
    add("new", "b", [0.7], first=1, precision="auto", chosen="float32")
    assert (
        "precision=auto chose bfloat16 for seeds 0, 1 on dataset=a; seeds 0, 1 on dataset=b. It "
        "chose float32 for seed 1 on dataset=b. Rows differ in it at seed 1 on dataset=b, which"
    ) in report("--against mrd")[1]
    add("new", "b", [0.7], precision="auto", chosen="bfloat16 and float32")
    notes = report("--against mrd")[1]
    assert "It chose bfloat16 and float32 for seed 0 on dataset=b." in notes
    assert "Rows differ in it at seeds 0, 1 on dataset=b, which" in notes


@pytest.mark.parametrize(
    ("fewer", "said"),
    [
        ({}, "0, 1, 2."),
        ({"new a": 2}, "0, 1, 2 (but 0, 1 for new on dataset=a)."),
        ({"new a": 2, "new b": 2, "new c": 2}, "0, 1, 2 (but 0, 1 for new)."),
        ({"new b": 1, "mrd b": 1, "mmd b": 1}, "0, 1, 2 (but 0 on dataset=b)."),
        ({"new a": 0, "new b": 2, "new c": 2}, "0, 1, 2 (but 0, 1 for new)."),
        (
            {"new a": 2, "mmd b": 1, "mrd c": 1},
            "0, 1, 2 (but 0 for mmd on dataset=b, for mrd on dataset=c; "
            "0, 1 for new on dataset=a).",
        ),
    ],
)
def test_the_notes_say_which_cells_have_fewer_seeds(add, report, fewer, said):
    for distance in "mmd", "mrd", "new":
        for dataset in "abc":
            add(distance, dataset, [0.5, 0.6, 0.7][: fewer.get(f"{distance} {dataset}", 3)])
    assert f"over seeds {said}" in report("--against mrd")[1]


def test_the_notes_of_a_ragged_sweep_count_the_cells_that_they_do_not_name(add, report):
    for number in range(11):
        add("mrd", f"data{number}", [0.5, 0.6])
        add("new", f"data{number}", [0.5] if number else [0.5, 0.6])
    notes = report("--against mrd")[1]
    assert notes.count("for new on dataset=") == 8
    assert "; and 2 more)." in notes
