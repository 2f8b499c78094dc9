"""Our own table: set distances against the ways in which people cluster text today."""

from matplotlib.figure import Figure

from mrd.report import cells, origins, pictures, seeds
from mrd.report.cells import Grid
from mrd.report.experiments import draws, table1
from mrd.report.render.table import Table

DEVELOPED_ON = {"bbcsport": "BBCSport", "reuters_dev": "Reuters, other topics"}
CORPORA = DEVELOPED_ON | table1.CORPORA
BLEND, WITH_MRD, UNTOLD = "Blend", "Blend with MRD", "Blend, number not given"
K_MEANS, UMAP = "Encoder, k-means", "UMAP and HDBSCAN"
BASELINES = ("TF-IDF, k-means", "TF-IDF, graph", "LSA, k-means", "LSA, graph", K_MEANS)
ON_TOKENS = ("Tokens, DDSC-MMD", "Tokens, DDSC-Wasserstein", "Tokens, DDSC-MRD")
ROWS = (*BASELINES, *ON_TOKENS, WITH_MRD, BLEND, UMAP, UNTOLD)
COMPARISONS = (
    (WITH_MRD, BLEND),
    (UNTOLD, BLEND),
    (UNTOLD, UMAP),
    *((BLEND, other) for other in (*BASELINES, *ON_TOKENS)[::-1]),
    *((ON_TOKENS[-1], other) for other in (BASELINES[-1], *ON_TOKENS[:-1])),
)

column = draws.column(CORPORA)


def build(grid: Grid) -> tuple[Table, Figure | None]:
    named, drawn = draws.split(grid)
    names = named.columns(CORPORA.values())
    lines = [
        [
            row,
            *(table1.both_means([cell]) for cell in named.line(row, names)),
            table1.both_means(named.line(row, table1.CORPORA.values())),
            draws.both_means(drawn, row),
        ]
        for row in grid.rows(ROWS)
    ]
    marked = [name + ("†" if name in DEVELOPED_ON.values() else "") for name in names]
    notes = [
        "† Every row's options were chosen on these labels. The average of Table 1's corpora, "
        "BBCSport, BBC News and Reuters, thus includes one such corpus. The start and the number "
        f"of the blends, and '{UMAP}', were also tuned on the topics of Reuters.",
        f"Means over seeds {seeds.of_table(named.cells) or 'none'}, which change only "
        f"k-means and UMAP. '{UMAP}' and '{UNTOLD}' are not told the number of clusters.",
        *draws.notes(drawn),
        f"Materials: {origins.materials(grid.firsts) or 'none'}.",
    ]
    data = [cells.line(run, method=run.row, corpus=column(run)) for run in grid.runs]
    header = ["Method", *marked, "Table 1's corpora", "Unseen draws"]
    title = origins.title("Text clustering today. AMI / ARI", grid.runs)
    picture = pictures.of({"AMI on the unseen draws": draws.panel(drawn, grid.rows(ROWS))})
    return Table(title, header, lines, notes, data), picture


def differences(grid: Grid) -> Table | None:
    if not (drawn := draws.split(grid)[1]).cells:
        return None
    header = ["Method", "Against", "Lead in AMI", "Lead in ARI", "Draws won and lost"]
    lines = [[one, other, *draws.leads(drawn, one, other)] for one, other in COMPARISONS]
    data = [dict[str, object](zip(header, line, strict=True)) for line in lines]
    title = origins.title("Paired differences on the unseen draws", grid.runs)
    return Table(title, header, lines, [draws.INTERVALS], data)
