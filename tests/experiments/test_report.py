import csv
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from matplotlib.image import imread

from mrd.report import claims
from mrd.store import files, records

RESULTS = Path(__file__).parents[2] / "results"
HARDWARE = {"processor": "a processor", "threads": 2}


def add_run(outputs, corpus, seed, ami, tau=10, budget="cpu"):
    config = {
        "task": {"method": "ddsc", "words": 16, "n_clusters": None, "tau": tau, "gamma": None}
        | {"weights": "equal", "edges": "average", "embedding": "diffusion", "pairs": "all"},
        "dataset": {"topics": ["ship"]},
        "distance": {"_target_": "mrd.MRD", "reduction": "mean"},
        "budget": {"name": budget},
        "seed": seed,
        "names": {"task": "text", "dataset": corpus, "distance": "mrd"},
    }
    metrics = {"ami": ami, "ari": ami / 2, "documents": 9, "distance_seconds": 1.5}
    provenance = {"hardware": HARDWARE, "data": {}, "materials": ["word vectors: my_50%|<b>.txt"]}
    folder = outputs / "runs/text" / f"{corpus}-{seed}-{tau}-{budget}"
    records.write(records.Record(folder, config, metrics, 1.0, provenance))
    records.enrol(outputs, "table1", folder)


def our_mrd_row(outputs):
    (line,) = (
        line
        for line in (outputs / "tables/table1.md").read_text().splitlines()
        if line.startswith("| DDSC-MRD |")
    )
    return line.strip("| ").split(" | ")[2:]


def test_table1_is_computed_from_the_records(tmp_path, report_command):
    for corpus, scores in {
        "bbcsport": (0.2, 0.4),
        "bbc": (0.5, 0.5),
        "reuters": (0.8, 0.9),
    }.items():
        for seed, ami in enumerate(scores):
            add_run(tmp_path, corpus, seed, ami)
    report_command("table1", "--outputs", str(tmp_path))
    row = our_mrd_row(tmp_path)
    assert (row[0], row[1], row[6], row[8]) == (
        "0.300 ± 0.141",
        "0.150 ± 0.071",
        "0.550 ± 0.071",
        "4.5",
    )
    lines = list(csv.DictReader((tmp_path / "tables/table1.csv").read_text().splitlines()))
    means = {
        line["source"]: float(line["mean"])
        for line in lines
        if (line["method"], line["corpus"], line["metric"]) == ("DDSC-MRD", "BBCSport", "ami")
    }
    assert means == pytest.approx({"ours": 0.3, "paper": 0.7668})
    assert r"my_50%\|\<b\>.txt" in (tmp_path / "tables/table1.md").read_text()
    assert r"my\_50\%$|$$<$b$>$.txt" in (tmp_path / "tables/table1.tex").read_text()


def test_settings_and_budgets_never_share_a_cell(tmp_path, report_command):
    add_run(tmp_path, "bbcsport", 0, 0.1)
    add_run(tmp_path, "bbc", 0, 0.3)
    add_run(tmp_path, "bbcsport", 1, 0.6, tau=20)
    add_run(tmp_path, "reuters", 0, 1.0, budget="smoke")
    report_command("table1", "--outputs", str(tmp_path), "--budget", "cpu")
    assert our_mrd_row(tmp_path)[:8:2] == ["0.600", "0.300", "not run", "not run"]
    assert (
        "on BBCSport: MRD(reduction=mean), words=16, weights=equal, tau=20"
        in (tmp_path / "tables/table1.md").read_text()
    )


def test_text_is_no_formula_in_a_spreadsheet(tmp_path):
    files.write_rows(tmp_path / "a.csv", [{"@a": "=1+1", "b": -1.5, "c": "-2", "d": "-2+A1"}])
    assert (tmp_path / "a.csv").read_text() == "'@a,b,c,d\n'=1+1,-1.5,-2,'-2+A1\n"


def test_a_users_own_table(tmp_path, report_command, capsys):
    for arguments in [("bbc", 0, 0.2), ("bbc", 1, 0.4), ("bbc", 0, 0.5, 5), ("reuters", 0, 0.7)]:
        add_run(tmp_path, *arguments)
    command = ("table1", "--outputs", str(tmp_path), "--metric", "ami", "--columns", "dataset")
    report_command(*command, "--rows", "task.tau")
    assert capsys.readouterr().out.splitlines()[2:6] == [
        "| task.tau | dataset=bbc | dataset=reuters |",
        "| --- | --- | --- |",
        "| 5 | 0.500 | not run |",
        "| 10 | 0.300 ± 0.141 | 0.700 |",
    ]
    report_command(*command, "--where", "task.tau=5")
    assert "| mrd | 0.500 |" in (tmp_path / "tables/table1-ami.md").read_text()
    mistakes = {"": "differ in task.tau", "--rows tau": "Try task.tau", "--metric mae": "ami; ari"}
    for extra, message in mistakes.items():
        with pytest.raises(SystemExit, match=message):
            report_command(*command, *extra.split())


@pytest.mark.parametrize(
    ("ami", "budget", "corpora", "verdict"),
    [
        (1.5, "cpu", 3, "reproduced"),
        (0.6, "cpu", 3, "not reproduced"),
        (1.5, "smoke", 3, "not tested at this budget"),
        (1.5, "cpu", 2, "not tested at this budget"),
    ],
)
def test_verdicts_follow_the_records(tmp_path, ami, budget, corpora, verdict):
    for corpus in ("bbcsport", "bbc", "reuters")[:corpora]:
        add_run(tmp_path, corpus, 0, ami, budget=budget)
    rows = claims.build({"table1": records.finished(tmp_path, "table1")}).rows
    assert [row[-1] for row in rows if "our recipe" in row[0]] == [verdict]


def test_regression_methods_are_compared_under_one_kind_of_statistics():
    runs = records.read_bundle(RESULTS / "rsd-table2.jsonl")
    for run in runs:
        adapts = run.config["distance"] is not None
        run.config["task"]["statistics"] = "domain" if adapts else "running"
        run.metrics.update(mae=0.5 if adapts else 0.9, domain_statistics_mae=0.5 if adapts else 0.4)
    assert claims.rsd_leads(runs) == (
        "Source only 0.400, Geodesic 0.500, RSD 0.500, with domain statistics",
        False,
    )


def test_the_whole_report_from_own_and_published_records(tmp_path, report_command):
    add_run(tmp_path, "bbc", 0, 0.123)
    report_command("--outputs", str(tmp_path), "--published", str(RESULTS))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall(r'<h2 id="(.*?)"', page)[:2] == ["claims", "figure1"]
    assert page.count("<table") == 12
    assert page.count("From the published records") == 10
    assert "<td>0.123</td>" in page
    assert "my_50%|&lt;b&gt;.txt" in page
    assert all(re.match("data:|#", link) for link in re.findall(r'(?:src|href)="(.*?)"', page))
    if shutil.which("pdflatex"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
        subprocess.run(command, cwd=tmp_path, check=True)


def test_no_runs(tmp_path, report_command):
    with pytest.raises(SystemExit, match="First run: mrd -m experiment=table1"):
        report_command("table1", "--outputs", str(tmp_path))


def test_the_table1_experiment(mrd_command, report_command, tmp_path):
    assert len(mrd_command("-m", "experiment=table1", "budget=smoke", "seed=0")) == 33
    report_command("table1")
    text = (tmp_path / "outputs/tables/table1.md").read_text()
    assert text.count("| ours |") == 11
    assert "not run" not in text
    assert "budget=smoke" in text
    assert "generated documents" in text


@pytest.mark.parametrize(
    ("figure", "arguments", "runs"),
    [("figure1", [], 2), ("figure2", ["task.steps=2", "distance=mmd,mrd"], 8)],
)
def test_the_figure_experiments(
    mrd_command, report_command, tmp_path, capsys, figure, arguments, runs
):
    found = mrd_command(f"experiment={figure}", "budget=smoke", "seed=0,1", *arguments)
    assert len(found) == runs
    report_command(figure)
    assert f"Picture: outputs/figures/{figure}.png" in capsys.readouterr().out
    assert imread(tmp_path / f"outputs/figures/{figure}.png").std() > 0.05
    metric = "search_error_6" if figure == "figure1" else "recall"
    assert (
        repr(found[-1]["metrics"][metric])
        in (tmp_path / f"outputs/tables/{figure}.csv").read_text()
    )
