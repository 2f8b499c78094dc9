"""What budget=paper plans, and what a dry run says that it costs."""

import json
import re

import pytest
from hydra import compose, initialize_config_module
from hydra.core.override_parser.overrides_parser import OverridesParser

from mrd.report import catalogue
from mrd.report.papers import layouts

pytestmark = pytest.mark.usefixtures("blank_pictures")


def composed(*options):
    with initialize_config_module("mrd.conf", version_base="1.3"):
        return compose("config", [*options], return_hydra_config=True)


def swept(config, start):
    ((key, value),) = ((k, v) for k, v in config.hydra.sweeper.params.items() if start in k)
    override = OverridesParser.create().parse_override(f"{key}={value}")
    return [f"{key}={one}" for one in override.sweep_string_iterator()]


@pytest.mark.parametrize(
    "name",
    ["table1", "table2", "table2-celeba", "table3", "rsd-table1", "rsd-table2-mpi3d", "rsd-table2"],
)
def test_an_experiment_has_the_papers_rows_and_its_verdicts_seeds(name):
    options = f"experiment={name}", "budget=paper"
    config = composed(*options)
    rows = {composed(*options, row).row_name for row in swept(config, "+row/")}
    printed = layouts.LAYOUTS[config.experiment_name].printed
    assert rows == {row for row in printed if not row.endswith("*")}  # Those are only quoted.
    claims = catalogue.EXPERIMENTS[config.experiment_name].claims
    assert len(swept(config, "seed")) == max(claim.seeds for claim in claims)


def test_our_rows_come_on_request():
    asked = composed("experiment=table3", "budget=paper", "our_rows=true")
    assert swept(asked, "+row/") == swept(composed("experiment=table3"), "+row/")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("task=toy", {"input_gain": 1, "scaled": False}),
        ("task=text +row/table1=mmd", {"tau": 10}),
        ("task=text +row/table1=lot", {"tau": 10}),
        ("task=text +row/table1=mrd", {"tau": None}),
        (
            "task=regression +row/rsd=norm_50",
            {"feature_norm_power": 2, "feature_norm_weight": 0.05},
        ),
    ],
)
def test_the_published_settings(options, expected):
    task = composed("budget=paper", *options.split()).task
    assert {key: task[key] for key in expected} == expected


def test_a_table_names_its_guesses(mrd_command, report_command, capsys):
    rows = "+row/table1=mmd,wasserstein,mrd", "dataset=bbc", "seed=0"
    mrd_command("experiment=table1", "budget=paper", "task.generated=true", *rows)
    report_command("table1")
    assert "the paper is silent: tau=10 (None for DDSC-MRD)" in capsys.readouterr().out


@pytest.mark.parametrize("option", ["+row/table1", "row/table1"])
def test_named_rows_take_the_place_of_the_experiments(option, mrd_command, caplog):
    mrd_command("experiment=table1", "dataset=bbc", "seed=0", f"{option}=mrd,mmd", "dry_run=true")
    assert "2 runs: 2 to do" in caplog.text


def hours(caplog):
    return float(re.match(r"About (\S+) hours", caplog.messages[-1])[1].replace(",", ""))


def test_the_hours_come_from_a_cpus_steps_until_the_user_has_a_run(mrd_command, caplog):
    paper = "-m", "task=gan", "budget=paper", "task.generated=true", "task.steps=3600"
    mrd_command(*paper, "seed=1,2", "dry_run=true")
    assert hours(caplog) == 2 * composed("task=gan", "budget=paper").pace.step_seconds.usual
    assert "one CPU core" in caplog.messages[-1]

    (run,) = mrd_command("task=gan", "budget=smoke", "task.steps=1")
    path = run.pop("folder") / "result.json"
    run["provenance"]["hardware"] |= {"device": "cuda", "gpu": "A card"}
    run["config"]["budget"]["name"], run["config"]["task"]["steps"] = "paper", 1800
    path.write_text(json.dumps(run | {"seconds": 900}))
    mrd_command(*paper, "seed=1,2", "dry_run=true")
    assert hours(caplog) == 1
    assert "by your runs of the nearest settings, on A card" in caplog.messages[-1]
