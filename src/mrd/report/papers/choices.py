"""What each choice in Table 1's recipe contributes."""

from statistics import mode

from mrd.report import cells
from mrd.report.papers import table1
from mrd.report.render.table import Table
from mrd.store.records import Record

CORPORA = {"reuters_dev": "Other Reuters topics"} | table1.CORPORA
KEYS = ("words", "weights", "edges", "embedding", "gamma", "pairs", "tau")
RECIPE = "The recipe"


def build(records: list[Record]) -> Table:
    # Each run changes one setting, so the commonest values are the recipe.
    recipe = {key: mode(run.config["task"][key] for run in records) for key in KEYS}

    def change(run: Record) -> str:
        task = run.config["task"]
        return (
            cells.describe({key: task[key] for key in KEYS if task[key] != recipe[key]}) or RECIPE
        )

    grouped = cells.group(records, lambda run: (change(run), run.config["names"]["dataset"]))
    lines = []
    for name in dict.fromkeys([RECIPE, *map(change, records)]):
        row = [grouped.get((name, corpus)) for corpus in CORPORA]
        scores = [[cells.values(cell or [], metric) for metric in table1.METRICS] for cell in row]
        scores.append([cells.averages(row[1:], metric) for metric in table1.METRICS])
        lines.append([name, *map(table1.both_means, scores)])
    notes = [
        f"Cells are AMI / ARI, with seeds {cells.seed_lists(grouped.values())}. Each row changes "
        f"one setting of the recipe, which is {cells.describe(recipe)}.",
        "The first two corpora were used to develop the recipe. The average is over the last "
        "three, as in Table 1.",
        f"Materials: {cells.materials(records)}.",
    ]
    data = [
        cells.line(run, change=key[0], corpus=key[1])
        for key, cell in grouped.items()
        for run in cell
    ]
    title = cells.title("DDSC-MRD, one choice at a time", records)
    return Table(title, ["Change", *CORPORA.values(), "Average"], lines, notes, data)
