import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from markupsafe import escape
from matplotlib.image import imread
from stored_runs import made_up, restated

from mrd.report import sections
from mrd.report.catalogue import EXPERIMENTS
from mrd.report.papers import table2
from mrd.store import records

RESULTS = Path(__file__).parents[2] / "results"
HARDWARE = {"processor": "a processor", "threads": 2}


def add_run(outputs, corpus, seed, ami, tau=10, budget="cpu"):
    config = {
        "task": {"method": "ddsc", "words": 16, "n_clusters": None, "tau": tau, "gamma": None}
        | {"weights": "equal", "edges": "average", "embedding": "diffusion", "pairs": "all"}
        | {"summary": None},
        "dataset": {"_target_": "mrd.subset", "topics": ["ship"]},
        "distance": {"_target_": "mrd.MRD", "reduction": "mean"},
        "budget": {"name": budget},
        "seed": seed,
        "names": {"task": "text", "dataset": corpus, "distance": "mrd"},
    }
    metrics = {"ami": ami, "ari": ami / 2, "documents": 9, "distance_seconds": 1.5}
    provenance = {"hardware": HARDWARE, "materials": ["word vectors: my_50%|<b>.txt"]}
    folder = outputs / "runs/text" / f"{corpus}-{seed}-{tau}-{budget}"
    records.write(made_up(folder, "TextClustering", config, metrics, **provenance))
    records.enrol(outputs, "table1", folder)


def our_mrd_row(outputs, score="AMI"):
    """The three corpora and the average, and for AMI the time."""
    lines = (outputs / "tables/table1-details.md").read_text().splitlines()
    (line,) = (line for line in lines if line.startswith("| DDSC-MRD |"))
    return line[2:-2].split(" | ")[1 + (score == "ARI") :: 2]


def test_table1_is_computed_from_the_records(tmp_path, report_command):
    for corpus, scores in {
        "bbcsport": (0.2, 0.4),
        "bbc": (0.5, 0.5),
        "reuters": (0.8, 0.9),
    }.items():
        for seed, ami in enumerate(scores):
            add_run(tmp_path, corpus, seed, ami)
    report_command("table1", "--outputs", str(tmp_path))
    ami, ari = our_mrd_row(tmp_path), our_mrd_row(tmp_path, "ARI")
    assert (ami[0], ari[0]) == ("0.300 ± 0.141", "0.150 ± 0.071")
    assert ami[3:] == ["0.550 ± 0.071", "4.5"]
    lines = list(csv.DictReader((tmp_path / "tables/table1.csv").read_text().splitlines()))
    means = {
        line["source"]: float(line["mean"])
        for line in lines
        if (line["method"], line["corpus"], line["metric"]) == ("DDSC-MRD", "BBCSport", "ami")
    }
    assert means == pytest.approx({"ours": 0.3, "paper": 0.7668})
    assert r"my_50%\|\<b\>.txt" in (tmp_path / "tables/table1.md").read_text()
    assert r"my\_50\%\textbar{}\textless{}b" in (tmp_path / "tables/table1.tex").read_text()


def test_settings_and_budgets_never_share_a_cell(tmp_path, report_command):
    add_run(tmp_path, "bbcsport", 0, 0.1)
    add_run(tmp_path, "bbc", 0, 0.3)
    add_run(tmp_path, "bbcsport", 1, 0.6, tau=20)
    add_run(tmp_path, "reuters", 0, 1.0, budget="smoke")
    report_command("table1", "--outputs", str(tmp_path), "--budget", "cpu")
    assert our_mrd_row(tmp_path)[:4] == ["0.600", "0.300", "not run", "not run"]
    assert (
        "on BBCSport: MRD(reduction=mean), words=16, weights=equal, tau=20"
        in (tmp_path / "tables/table1-details.md").read_text()
    )


def test_a_rows_settings_are_the_usual_ones_and_its_own(tmp_path, report_command):
    report_command("table1", "--outputs", str(tmp_path), "--published", str(RESULTS))
    with (tmp_path / "tables/table1-settings.csv").open(encoding="utf-8") as file:
        lines = {line["Row"]: line for line in csv.DictReader(file)}

    def options(row):
        return dict(one.split("=") for one in lines[row]["The task's options"].split(", ") if one)

    for run in records.read_bundle(RESULTS / "table1.jsonl"):
        stated = options("Unless stated") | options(run.row)
        for key in ("method", "words", "weights", "tau", "edges", "embedding"):
            assert stated[key] == str(run.config["task"][key])
    assert options("DDSC-Wasserstein") == {"tau": "20"}
    assert lines["DDSC-Wasserstein"]["Distance"] == "Wasserstein(p=1)"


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


@pytest.mark.slow
def test_the_whole_report_from_own_and_published_records(tmp_path, report_command):
    add_run(tmp_path, "bbc", 0, 0.123)
    report_command("--outputs", str(tmp_path), "--published", str(RESULTS))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    opening, *chapters = page.split("<h2 ")
    in_view = re.sub(r"(?s)<details.*?</details>", "", opening)
    claims = sum(len(one.claims) for one in EXPERIMENTS.values())
    assert in_view.count('class="claim"') == claims + in_view.count("but under another reading")
    assert "<table" not in in_view and "<script" not in page
    for chapter, (name, experiment) in zip(chapters, EXPERIMENTS.items(), strict=True):
        in_view = chapter.partition("<details")[0]
        assert in_view.startswith(f'id="{name}">{escape(experiment.title)}<')
        assert "From the published records" in in_view and "Settings" not in in_view
        if experiment.claims:
            assert "<table" in in_view
            assert "<summary>Changes from the papers" in chapter
    ids = re.findall(r' id="(.*?)"', page)
    assert len({*ids}) == len(ids) and {*re.findall(r'href="#(.*?)"', page)} <= {*ids}
    assert ">0.1230</span></td>" in page
    assert "my_50%|&lt;b&gt;.txt" in page
    assert all(re.match("data:|#", link) for link in re.findall(r'(?:src|href)="(.*?)"', page))
    if shutil.which("pdflatex"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
        subprocess.run(command, cwd=tmp_path, check=True)
        assert "Overfull \\vbox" not in (tmp_path / "report.log").read_text(errors="replace")
    for number in range(1, 5):
        assert (tmp_path / f"figures/figure{number}.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("curve", "ending"),
    [
        ((90, 40, 50), "at most 25% above its lowest (WGAN-GP on MNIST)."),
        ((90, 50, 40), "at its lowest in every run."),
    ],
)
def test_table2_says_how_far_a_run_declined_at_its_end(curve, ending):
    runs = sections.at_budget(records.read_bundle(RESULTS / "table2.jsonl"), "cpu")
    run = next(run for run in runs if run.folder.name.startswith("mnist-none"))
    noted = {f"fd_monitor@{step}": fd for step, fd in zip((500, 1000, 1500), curve, strict=True)}
    _, section, _ = sections.build("table2", {"": [run._replace(metrics=run.metrics | noted)]})
    assert f"The monitor's FD, noted at every grid, ended {ending}" in section.table.notes


def test_no_runs(tmp_path, report_command):
    with pytest.raises(SystemExit, match="First run: mrd -m experiment=table1"):
        report_command("table1", "--outputs", str(tmp_path))


@pytest.mark.slow
def test_the_table1_experiment(mrd_command, report_command, tmp_path, blank_pictures):
    assert len(mrd_command("-m", "experiment=table1", "budget=smoke", "seed=0")) == 36
    report_command("table1")
    assert (tmp_path / "outputs/tables/table1.md").read_text().count("| ours |") == 9
    text = (tmp_path / "outputs/tables/table1-details.md").read_text()
    assert text.count("\n| ") == 2 + 12
    assert "not run" not in text
    assert "budget=smoke" in text
    assert "generated documents" in text


@pytest.mark.slow
def test_the_contest_experiment(mrd_command, report_command, tmp_path, blank_pictures):
    options = "budget=paper", "task.generated=true", "seed=0,1"
    found = mrd_command("experiment=contest-draws", *options)
    by_umap = [run["metrics"]["ari"] for run in found if run["config"]["task"]["method"] == "umap"]
    assert len(found) == 24 and by_umap == [1, 1]
    report_command("contest")
    text = (tmp_path / "outputs/tables/contest-differences.md").read_text()
    assert "| Blend with MRD | Blend | AMI | +0.000 (" in text and "not run" not in text


@pytest.mark.parametrize(
    ("figure", "arguments", "runs"),
    [("figure1", [], 2), ("figure2", ["task.steps=2", "distance=mmd,mrd"], 8)],
)
@pytest.mark.slow
def test_the_figure_experiments(
    mrd_command, report_command, tmp_path, capsys, figure, arguments, runs
):
    found = mrd_command(f"experiment={figure}", "budget=smoke", "seed=0,1", *arguments)
    assert len(found) == runs
    report_command(figure)
    printed = capsys.readouterr().out
    assert (
        printed.endswith(f"{figure}.png, outputs/figures/{figure}.pdf\n")
        and "Unless" not in printed
    )
    assert imread(tmp_path / f"outputs/figures/{figure}.png").std() > 0.05
    metric = "search_error_6" if figure == "figure1" else "recall"
    assert (
        repr(found[-1]["metrics"][metric])
        in (tmp_path / f"outputs/tables/{figure}.csv").read_text()
    )


def test_several_metrics_and_published_records_in_a_table_of_ones_own(
    tmp_path, report_command, capsys
):
    add_run(tmp_path, "bbc", 0, 0.2)
    report_command(
        *("table1", "--outputs", str(tmp_path), "--published", str(RESULTS), "--rows", "row"),
        *("--metric", "ami,ari", "--where", "dataset=bbc"),
    )
    lines = capsys.readouterr().out.splitlines()
    assert lines[2] == "| row | records | ami | ari |"
    assert sum(line.startswith("| DDSC-MRD | published | 0.") for line in lines) == 1
    assert "| DDSC-MRD | yours | 0.200 | 0.100 |" in lines


def published_precision(budget):
    """MRD's on the spiral, as a cell."""
    runs = sections.at_budget(records.read_bundle(RESULTS / "figure2.jsonl"), budget)
    scores = [run.metrics["precision"] for run in runs if run.folder.name.startswith("spiral-mrd")]
    return f"{np.mean(scores):.3f} ± {np.std(scores, ddof=1):.3f}"


def test_one_experiment_renews_the_comparisons_beside_its_table(tmp_path, report_command):
    (published := tmp_path / "published").mkdir()
    lines = (RESULTS / "rsd-table1.jsonl").read_text(encoding="utf-8").splitlines()
    first_seed = [line for line in lines if json.loads(line)["config"]["seed"] == 0]
    for kept, has_too_few in ((first_seed, True), (lines, False)):
        (published / "rsd-table1.jsonl").write_text("\n".join(kept), encoding="utf-8")
        report_command("rsd-table1", "--outputs", str(tmp_path), "--published", str(published))
        comparisons = (tmp_path / "tables/rsd-table1-comparisons.md").read_text(encoding="utf-8")
        assert ("too few runs" in comparisons) == has_too_few


def test_rows_need_no_metric(tmp_path, report_command, capsys):
    common = "figure2", "--outputs", str(tmp_path), "--published", str(RESULTS)
    report_command(*common, "--rows", "dataset,distance")
    assert f"| spiral | mrd | {published_precision('cpu')} |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("asked", "budgets"),
    [
        ("--budget extended", ["extended"]),
        ("--where budget=extended", ["extended"]),
        ("--columns budget", ["cpu", "extended"]),
    ],
)
def test_a_second_published_budget_can_be_named(tmp_path, report_command, capsys, asked, budgets):
    scores = " | ".join(map(published_precision, budgets))
    common = "figure2", "--outputs", str(tmp_path), "--published", str(RESULTS)
    report_command(*common, "--rows", "dataset,distance", *asked.split())
    assert f"| spiral | mrd | {scores} |" in capsys.readouterr().out


@pytest.mark.parametrize("has_a_folder_of_that_name", [False, True])
def test_the_published_records_are_found_from_any_folder(
    tmp_path, monkeypatch, report_command, capsys, has_a_folder_of_that_name
):
    monkeypatch.chdir(tmp_path)
    if has_a_folder_of_that_name:
        Path("results").mkdir()
        Path("results/log.jsonl").write_text("{}")
    report_command("figure2", "--published", "results", "--rows", "dataset,distance")
    assert f"| spiral | mrd | {published_precision('cpu')} |" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="no folder of records"):
        report_command("figure2", "--published", "outputs")


def test_a_users_own_bundle_in_a_folder_named_results_is_read(
    tmp_path, monkeypatch, report_command, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("results").mkdir()
    shutil.copy(RESULTS / "figure2.jsonl", "results/my-sweep.jsonl")
    report_command("--published", "results", "--metric", "precision", "--rows", "dataset,distance")
    assert f"| spiral | mrd | {published_precision('cpu')} |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("devices", "shown"),
    [("cpu cpu cpu", "0.300 ± 0.200"), ("cpu cpu cuda", "CPU 0.400 ± 0.141, GPU 0.100")],
)
def test_a_gpus_step_times_stay_apart_from_a_cpus(devices, shown):
    first, runs = records.read_bundle(RESULTS / "table2.jsonl")[0], []
    for seed, (device, seconds) in enumerate(zip(devices.split(), (0.5, 0.3, 0.1), strict=True)):
        hardware = HARDWARE | {"device": device, "gpu": "a GPU"}
        run = first._replace(
            config=first.config | {"seed": seed},
            metrics=first.metrics | {"step_seconds": seconds},
            provenance=first.provenance | {"hardware": hardware},
        )
        runs.append(restated(run))
    table = table2.tables(sections.grid_of("table2", runs))["-details"]
    assert shown in [line[table.header.index("Step (s)")] for line in table.rows]


def test_a_table_names_the_precision_of_every_seed():
    first, runs = records.read_bundle(RESULTS / "table2.jsonl")[0], []
    for seed, precision in enumerate(["bfloat16", "float32", "float32"]):
        config = first.config | {"seed": seed, "task": first.config["task"] | {"precision": "auto"}}
        hardware = HARDWARE | {"precision": precision}
        origin = first.provenance | {"hardware": hardware, "materials": [f"scored in {precision}"]}
        runs.append(restated(first._replace(config=config, provenance=origin)))
    notes = " ".join(sections.build("table2", {"": runs})[1].table.notes)
    data = table2.column(first)
    assert "Materials: scored in bfloat16; scored in float32." in notes
    assert (
        f"precision=auto chose bfloat16 for seed 0 on {data}. It chose float32 for seeds 1, 2 on "
        f"{data}. The rows of one seed share it."
    ) in notes
