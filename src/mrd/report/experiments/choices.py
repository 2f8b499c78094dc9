"""What each choice in Table 1's recipe contributes."""

import re

from mrd.report import cells, origins, seeds
from mrd.report.cells import Grid
from mrd.report.experiments import table1
from mrd.report.render.table import Table

CORPORA = {"reuters_dev": "Other Reuters topics"} | table1.CORPORA
KEYS = ("words", "weights", "edges", "embedding", "gamma", "pairs", "tau")
RECIPE = "DDSC-MRD, tau=10"  # the sweep's one job that changes nothing

column = cells.data_column(CORPORA)


def build(grid: Grid) -> Table:
    def change(row: str) -> str:
        return re.sub(f"^{RECIPE}(?= |$)", "The recipe", row).removeprefix("DDSC-MRD, ")

    lines, columns = [], grid.columns(CORPORA.values())
    for name in grid.rows([RECIPE]):
        scores = [table1.both_means([cell]) for cell in grid.line(name, columns)]
        average = table1.both_means(grid.line(name, table1.CORPORA.values()))
        lines.append([change(name), *scores, average])
    recipe = origins.task_settings((run for run in grid.firsts if run.row == RECIPE), KEYS)
    notes = [
        f"Cells are AMI / ARI, with seeds {seeds.of_table(grid.cells)}. Each row "
        f"changes one setting of the recipe, which is {recipe or cells.NOT_RUN}.",
        "The first two corpora were used to develop the recipe. The average is over Table 1's.",
        f"Materials: {origins.materials(grid.runs)}.",
    ]
    data = [
        cells.line(run, change=change(run.row), corpus=run.config["names"]["dataset"])
        for run in grid.runs
    ]
    title = origins.title("DDSC-MRD, one choice at a time", grid.runs)
    return Table(title, ["Change", *columns, "Average"], lines, notes, data)
