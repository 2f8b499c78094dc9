"""The papers' layouts, with made-up scores, and their LaTeX and Markdown."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from mrd.report import sections
from mrd.report.papers import layouts
from mrd.report.render import latex, table
from mrd.store import records

RESULTS = Path(__file__).parents[2] / "results"
AWKWARD = [
    "λ ≥ 0.5 × μ²",
    "$x_1$ ~~a~~ __init__ *b* `c` <i>d</i> [e](f) &amp; a|b",
    r"100% \input{x} #1 ^ ~ \\ } --flag",
    "[Łódź ą é ñ ø ß] «ж» 距离 🙂 ℝ ϵ √n ș ệ x̂ θ̃ ά ≠ ǭ #̂",
    "* a star",
]
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")


def built(name, best, own=None, planted=()):
    """The published runs lend their settings. Every score is 0.25, but for the best row's."""

    def rescored(run):
        sign = -1 if name.startswith("rsd") else 1
        scores = (key for key in run.metrics if re.search("ami|ari|accuracy|mae|^is_", key))
        metrics = dict.fromkeys(scores, 0.25 + sign * 0.125 * (run.row == best)) | dict(planted)
        metrics |= {key: 9 - (run.row == best) for key in run.metrics if key.startswith("fd_")}
        return run._replace(metrics=run.metrics | metrics)

    runs = [
        *map(rescored, sections.at_budget(records.read_bundle(RESULTS / f"{name}.jsonl"), "cpu"))
    ]
    rows = [run._replace(row=own) for run in runs if own and run.row == best]
    return {one.name: one.table for one in sections.build(name, sections.arrange(runs, rows))}


def test_table1_has_the_papers_rows_and_columns_and_leaves_ours_to_the_second():
    tables = built("table1", "D2")
    main = tables["table1"]
    assert [row[0] for row in main.rows if row[0]] == [
        *("K-means", "K-means*", "SC", "D2", "D2*", "PD2", "PD2*", "DDSC-MMD", "DDSC-Sinkhorn"),
        *("DDSC-Wasserstein", "DDSC-LOT", "DDSC-MRD"),
    ]
    assert [heading.name for heading in main.header[2:]] == ["AMI", "ARI"] * 4
    text = table.markdown(main)
    assert f"| D2 | ours |{' **0.3750** |' * 8}\n|  | paper | *0.6234* | *0.4665* |" in text
    assert "|  | paper | *0.7668* | ***0.8078*** |" in text
    assert "16 words" not in text and "16 words" in table.markdown(tables["table1-details"])
    assert any(line["method"] == "DDSC-MRD, 16 words" for line in main.data)


def test_the_footnote_says_whose_settings_are_whose():
    runs = sections.at_budget(records.read_bundle(RESULTS / "table3.jsonl"), "cpu")
    own = next(run for run in runs if run.row == "MMD")
    own = own._replace(config=own.config | {"task": own.config["task"] | {"steps": 7}}, row="Mine")
    main = sections.build("table3", sections.arrange(runs, [own]))[0].table
    ours, _, theirs = main.footnote.partition("Mine (yours): ")
    assert theirs.startswith("1 seed at budget=cpu; steps=7;") and "steps=7" not in ours
    assert main.rows[0][1] == "ours; yours"


def test_table3_has_methods_as_columns_and_a_users_method_beside_them():
    main = built("table3", "MMD", own="Mine")["table3"]
    methods = ["Source only", "Wasserstein", "Sinkhorn", "MMD", "MRD", "Mine (yours)"]
    assert main.header[2:] == methods
    assert [row[0] for row in main.rows[::2]] == [
        "A→W",
        "W→A",
        "A→D",
        "D→A",
        "D→W",
        "W→D",
        "Average",
        "Average, oracle",
    ]
    ours, paper = main.rows[:2]
    assert paper[1:] == [
        "paper",
        *(x.split()[0].replace("±", " ± ") for x in layouts.LAYOUTS["table3"].printed.values()),
        "–",
    ]
    assert [methods[k - 2] for k in range(2, 8) if main.is_best(ours, k)] == ["MMD", "Mine (yours)"]
    assert [methods[k - 2] for k in range(2, 8) if main.is_best(paper, k)] == ["MRD"]


@pytest.mark.parametrize(
    ("name", "best", "label", "substitute"),
    [
        ("table1", "SC", "SC", "our own Reuters subset"),
        ("table2", "SMMDGAN", "SMMDGAN", "not comparable"),
        ("rsd-table1", "DANN with BN", "DANN w/ BN", "image\\_size=32"),
        ("rsd-table2", "Geodesic", "Geodesic Distance", "dsprites"),
    ],
)
def test_the_latex_is_ready_to_paste(name, best, label, substitute):
    text = latex.latex(built(name, best)[name], name)
    assert re.search(rf"\\caption{{[^\d]*}}\\label{{tab:{name}}}", text)
    ours = [line for line in text.splitlines() if re.search(r"& ours.*textbf", line)]
    assert [line.partition(" & ")[0] for line in ours] == [label]
    (footnote,) = re.findall(r"(?m)^.+\\par$", text)
    assert "budget=cpu" in footnote and substitute in footnote and "not run" not in text


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_stays_text_in_markdown(name):
    text = table.markdown(table.Table(name, [name], [[name]], [f"See {name}"]))
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parts = [token.children for token in parser.parse(text) if token.type == "inline"]
    shown = [[x.content for x in part if x.content] for part in parts]
    assert shown == [[name], [name], [name], [f"See {name}"]]
    assert not re.search(r"(?<!\\)\$", text)  # GitHub would take a pair of them for maths.


@needs_tex
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_any_name_compiles_and_is_printed_as_text(tmp_path, engine):
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    names = [*AWKWARD, *latex._COMMANDS, *map(chr, range(0xA1, 0x250, 3))]
    awkward = table.Table(AWKWARD[2], AWKWARD[:1], [[name] for name in names], AWKWARD)
    tables = [awkward._replace(widths=(1,)), built("table1", "SC", own=AWKWARD[1])["table1"]]
    tables.append(awkward._replace(rows=awkward.rows[:9], footnote=AWKWARD[3]))
    opening = (
        r"\documentclass{article}\usepackage{array,booktabs,graphicx,longtable}\begin{document}"
    )
    body = "".join(map(latex.latex, tables, "abc"))
    (tmp_path / "paper.tex").write_text(f"{opening}\n{body}\\end{{document}}", encoding="utf-8")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout[-800:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
    assert r"$\epsilon$ $\surd$n" in body and r"\^{x}" in body and r"-{}-flag" in body
    assert r"$\lambda$ $\ge$ 0.5" in body and r"\mrdchar{8DDD}{距}" in body


def test_table3s_oracle_takes_each_runs_best_weight_and_step():
    main = built("table3", "MMD", planted={"oracle_accuracy@4": 0.75})["table3"]
    average, oracle = (row[main.header.index("MRD")] for row in (main.rows[-3], main.rows[-1]))
    assert (average[:6], oracle[:6]) == ("0.2500", "0.7500")
    assert "oracle has the weight and the step that the target's labels choose" in main.footnote
