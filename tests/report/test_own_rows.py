"""A researcher's runs, beside the published ones."""

import csv
from pathlib import Path

import pytest
from archives import write_data_folder

from mrd.datasets import planted

pytestmark = pytest.mark.usefixtures("blank_pictures")

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs/examples/own_distance"
MEAN_GAP = "--config-dir", str(EXAMPLE / "conf"), "task=text", "distance=mean_gap"
TABLE = "vectors=spacy", "dataset=table", "dataset.path=v.csv", "dataset.label=topic"


@pytest.fixture(autouse=True)
def own_data(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    write_data_folder(tmp_path / "data")
    with (tmp_path / "v.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "topic"), *zip(*planted.corpus()[:2], strict=True)])


@pytest.fixture
def table(report_command, tmp_path):
    """A table's lines as lists of cells, and its notes."""

    def build(name, *options, suffix=""):
        report_command(
            *[name] * (name != "claims"), "--outputs", str(tmp_path / "outputs"), *options
        )
        lines = (
            (tmp_path / f"outputs/tables/{name}{suffix}.md")
            .read_text("utf-8")
            .replace("*", "")
            .splitlines()
        )
        cells = [line[2:-2].split(" | ") for line in lines if line.startswith("|")]
        return cells, "\n".join(line for line in lines if line.startswith("- "))

    return build


PUBLISHED = "--published", str(ROOT / "results")


@pytest.mark.parametrize(
    ("options", "row"),
    [
        ((*MEAN_GAP, "experiment_name=table1"), "DDSC-mean_gap (yours)"),
        ((*MEAN_GAP, "experiment_name=table1", "row_name=Ours"), "Ours (yours)"),
        (("task=text", "experiment_name=table1", "task.tau=7"), "DDSC-MRD, tau=7 (yours)"),
        (
            ("experiment=table1", "+row/table1=mrd", "dataset=bbcsport", "seed=0"),
            "DDSC-MRD (yours)",
        ),
        (
            ("task=text", "experiment_name=table1", "budget=smoke"),
            "DDSC-MRD (yours, budget=smoke, generated data)",
        ),
    ],
)
def test_one_run_is_a_marked_row_and_displaces_nothing(mrd_command, table, options, row):
    before, _ = table("table1", *PUBLISHED)
    mrd_command(*options)
    after, _ = table("table1", *PUBLISHED)
    assert after == [*before, [row, "", "1.0000", "1.0000", *["–"] * 6]]


@pytest.mark.slow
def test_it_changes_no_published_verdict(mrd_command, table):
    before, _ = table("claims", *PUBLISHED)
    mrd_command("task=text", "experiment_name=table1")
    assert table("claims", *PUBLISHED)[0] == before


def test_a_users_data_set_is_a_marked_column(mrd_command, table):
    mrd_command("experiment=table1", *TABLE, "+row/table1=kmeans,mrd", "seed=0")
    (header, _, *lines), _ = table("table1", *PUBLISHED, suffix="-details")
    rows = {line[0]: dict(zip(header, line, strict=True)) for line in lines}
    assert rows["K-means (yours)"]["v.csv (your data), ARI"] == "1.000 (1.00 to 1.00)"
    assert rows["DDSC-MRD"]["v.csv (your data), ARI"] == "not run"
    assert rows["DDSC-MRD"]["Average, AMI"].startswith("0.")
    header, *lines = table("table1", *PUBLISHED)[0]
    assert (header[-1], lines[-1][-1]) == ("v.csv (your data), ARI", "1.0000")


def test_data_without_labels_has_no_score(mrd_command, table):
    mrd_command("task=text", *TABLE[:3], "experiment_name=table1")
    lines, _ = table("table1", suffix="-details")
    assert [line[-3:-1] for line in lines if line[0] == "DDSC-MRD"] == [["no score"] * 2]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("figure1", "task=solvers"),
        ("cost", "task=cost"),
        ("robustness", "task=robustness"),
        ("figure2", "task=toy task.steps=1"),
        ("table2", "task=gan task.steps=1 task.generated=false dataset=discs"),
        ("table3", "task=adaptation task.steps=1 task.generated=false dataset=patches"),
        ("rsd-table1", "task=regression task.steps=1 task.generated=false dataset=squares"),
        ("rsd-table2", "task=regression task.steps=1"),
        ("rsd-norms", "task=regression task.steps=1"),
        ("table1-choices", "task=text"),
        ("power", "task=two_sample"),
        ("losses", "task=losses"),
    ],
)
@pytest.mark.slow
def test_every_other_table_takes_a_users_distance(mrd_command, table, name, options):
    before, _ = table(name, *PUBLISHED)
    own = *MEAN_GAP[:2], "distance=mean_gap", "budget=smoke", f"experiment_name={name}"
    mrd_command(*own, *options.split())
    after, _ = table(name, *PUBLISHED)
    assert any("(yours" in cell for line in after for cell in line)
    kept = [[line[after[0].index(column)] for column in before[0]] for line in after]
    kept = [[cell.removesuffix("; yours") for cell in line] for line in kept]  # as in Table 3
    assert all(line in kept for line in before)
    assert len({*map(len, after)}) == 1


def test_at_the_papers_budget_the_dense_graph_is_the_main_row(mrd_command, table):
    rows = "+row/table1=mrd,mrd_dense"
    assert (
        len(mrd_command("experiment=table1", rows, "budget=paper", "dataset=bbcsport", "seed=0"))
        == 1
    )
    assert ["DDSC-MRD", "ours", "1.0000"] in [line[:3] for line in table("table1")[0]]


def test_notes_are_true_of_the_rows(mrd_command, table):
    mrd_command(*MEAN_GAP, "experiment_name=table1")
    assert "our own distances" not in table("table1", suffix="-details")[1]
    mrd_command("task=text", "distance=mmd", "experiment_name=table1")
    assert "the options of our own distances" in table("table1", suffix="-details")[1]
    assert "chosen on the scored labels" in table("table1")[1]
    mrd_command("task=toy", "budget=cpu", "task.steps=1", "experiment_name=table1")
    assert "Not shown: 1 of the runs" in table("table1")[1]


@pytest.mark.parametrize(
    ("search", "row"),
    [
        ("experiment_name=mine", "Ours (yours)"),
        ("experiment_name=table1 row_name=Ours", "Ours (yours)"),
        ("experiment_name=table1", "DDSC-mean_gap (yours)"),
    ],
)
@pytest.mark.slow
def test_a_users_tuning_is_named_as_ours_is(mrd_command, table, search, row):
    final = "task.tau=7", "experiment_name=table1", *(["row_name=Ours"] if "Ours" in row else [])
    mrd_command(*MEAN_GAP, *final)
    assert "Tuned on the scored labels" not in table("table1", *PUBLISHED)[1]
    mrd_command("-m", *MEAN_GAP, "task.tau=5,6,7", *search.split())
    assert f"what you ran on them: {row}, with 3 settings." in table("table1", *PUBLISHED)[1]


def test_versions_of_one_file_are_not_compared(mrd_command, report_command, table, tmp_path):
    mrd_command("task=text", *TABLE, "distance=mrd", "experiment_name=table1")
    with (tmp_path / "v.csv").open("a") as file:
        file.write("zqaa zqab zqac,topic 0\n")
    mrd_command("task=text", *TABLE, "distance=mmd", "experiment_name=table1")
    with pytest.raises(SystemExit, match=r"different versions of v\.csv"):
        report_command("--rows", "distance", "--metric", "ami")
    assert "different versions of v.csv" in table("table1")[1]
