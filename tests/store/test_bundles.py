import copy
from pathlib import Path

import pytest
from stored_runs import restated

from mrd._core.errors import UserError
from mrd.report import origins
from mrd.report.papers import figure2
from mrd.report.sections import at_budget
from mrd.store import records

RESULTS = Path(__file__).parents[2] / "results"


@pytest.fixture
def bundle(tmp_path):
    """Three published seeds of the paper's four distances, on two targets and at one budget."""
    runs = at_budget(records.read_bundle(RESULTS / "figure2.jsonl"), "cpu")
    runs = [run for run in runs if run.config["seed"] < 3 and run.row in figure2.ROWS]
    records.add_to_bundle(path := tmp_path / "figure2.jsonl", runs)
    assert len([*tmp_path.glob("figure2/*/*")]) == 8
    return path


def new_run(bundle, commit="abc123", budget="cpu"):
    run = copy.deepcopy(records.read_bundle(bundle)[0])
    run.provenance["commit"], run.config["budget"]["name"], run.config["seed"] = commit, budget, 0
    (folder := bundle.parent / f"runs/{budget}").mkdir(parents=True)
    (folder / records.SAMPLES).write_text("points")
    run.config["names"]["distance"] = "mine"
    return restated(run._replace(folder=folder, row="Mine"))


def test_a_run_is_added_without_the_others_on_disk(bundle):
    before, pictures, run = (
        bundle.read_text(),
        {*bundle.parent.glob("figure2/*/*")},
        new_run(bundle),
    )
    for _ in range(2):
        records.add_to_bundle(bundle, [run])
    assert bundle.read_text().startswith(before)
    assert [one.row for one in records.read_bundle(bundle)[24:]] == ["Mine"]
    added = bundle.parent / "figure2/cpu" / records.SAMPLES
    assert {*bundle.parent.glob("figure2/*/*")} == pictures | {added}


@pytest.mark.parametrize("commit", ["abc123-dirty", None])
def test_runs_from_no_clean_commit_are_refused(bundle, commit):
    before = bundle.read_bytes()
    with pytest.raises(UserError, match="dirty tree"):
        records.add_to_bundle(bundle, [new_run(bundle, budget="paper"), new_run(bundle, commit)])
    assert bundle.read_bytes() == before


def test_a_run_takes_the_place_of_its_equal_in_a_folder_of_another_name(bundle):
    again = records.read_bundle(bundle)[0]._replace(folder=bundle.parent / "renamed", seconds=1)
    records.add_to_bundle(bundle, [again])
    runs = records.read_bundle(bundle)
    assert (len(runs), runs[0].folder.name) == (24, "renamed")


def test_replacing_keeps_the_other_budgets(bundle):
    records.add_to_bundle(bundle, [new_run(bundle, budget="extended")])
    records.add_to_bundle(bundle, [new_run(bundle)], replace=True)
    assert [run.folder.name for run in records.read_bundle(bundle)] == ["cpu", "extended"]
    assert len([*bundle.parent.glob("figure2/*")]) == 2


def test_no_published_record_is_older_than_a_fix():
    runs = [run for path in RESULTS.glob("*.jsonl") for run in records.read_bundle(path)]
    assert runs and not origins.revised_code(runs)
