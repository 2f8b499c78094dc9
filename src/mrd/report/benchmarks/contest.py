"""Our own tables: set distances against the ways in which people cluster text today."""

from mrd.report import comparison, draws
from mrd.report.cells import Grid
from mrd.report.claims import Experiment
from mrd.report.render.table import Table

CORPORA = {"bbcsport": "BBCSport", "reuters_dev": "Reuters, other topics"} | draws.CORPORA
DEVELOPED_ON = [*CORPORA.values()][:2]
BLEND, WITH_MRD, UNTOLD = "Blend", "Blend with MRD", "Blend, number not given"
K_MEANS, UMAP = "Encoder, k-means", "UMAP and HDBSCAN"
BASELINES = ("TF-IDF, k-means", "TF-IDF, graph", "LSA, k-means", "LSA, graph", K_MEANS)
ON_TOKENS = ("Tokens, DDSC-MMD", "Tokens, DDSC-Wasserstein", "Tokens, DDSC-MRD")
COMPARISONS = (
    (WITH_MRD, BLEND),
    (UNTOLD, BLEND),
    (UNTOLD, UMAP),
    *((BLEND, other) for other in (*BASELINES, *ON_TOKENS)[::-1]),
    *((ON_TOKENS[-1], other) for other in (BASELINES[-1], *ON_TOKENS[:-1])),
)
OF_MANY_TOPICS = {
    "stackoverflow": "StackOverflow, 20 tags†",
    "banking77": "Banking77, 77 intents†",
    "gnad": "10kGNAD, 9 topics",
    "bbc": "BBC News, 5 topics",
}
# The draws of Reuters topics, by the place of their number in each dozen.
DRAWS = ["Reuters, 3 to 6 topics†"] * 4 + ["Reuters, 8 to 18†"] * 5 + ["Reuters, 22 to 30†"] * 3

column, topics_column = draws.column(CORPORA), draws.column(OF_MANY_TOPICS)


def contest(grid: Grid) -> dict[str, Table | None]:
    named, unseen = grid.without(draws.is_one), draws.pooled(grid, "Draws")
    groups = comparison.each(named.columns(CORPORA.values()), marked=DEVELOPED_ON)
    groups["Table 1's corpora"] = [*draws.CORPORA.values()]
    shown = comparison.columns(groups, draws.METRICS, spread="none") + unseen
    notes = [
        "† Every row's options were chosen on these labels. The average of Table 1's corpora, "
        "BBCSport, BBC News and Reuters, thus includes one such corpus. The start and the number "
        f"of the blends, and '{UMAP}', were also tuned on the topics of Reuters, the blends' "
        "on those of the draws too.",
        f"Seeds change only k-means and UMAP. '{UMAP}' and '{UNTOLD}' are not told the number.",
        *draws.notes(grid),
    ]
    rows = *BASELINES, *ON_TOKENS, WITH_MRD, BLEND, UMAP, UNTOLD
    table = comparison.of_scores("Text clustering today", grid, rows, shown, *notes)
    figures = comparison.picture({"AMI on the draws": unseen[0].panel(grid)})
    leads = draws.pooled(grid, "")
    return {
        "": table._replace(figures=figures),
        "-differences": comparison.of_leads(draws.LEADS, grid, COMPARISONS, leads, draws.PAIRED),
    }


def topics(grid: Grid) -> dict[str, Table | None]:
    named, drawn = grid.without(draws.is_one), grid.where(draws.is_one)
    groups: dict[str, list[str]] = {name: [] for name in DRAWS}
    for draw in sorted({run.config["dataset"]["draw"] for run in drawn.runs}):
        groups[DRAWS[draw % len(DRAWS)]].append(f"Reuters draw {draw}")
    groups = {name: [name] for name in named.columns(OF_MANY_TOPICS.values())} | groups
    metrics = {"AMI": "ami", "clusters": "clusters"}
    shown = [
        column._replace(digits=3 * (column.metric == "ami"))
        for column in comparison.columns(groups, metrics, spread="none", is_pooled=True)
    ]
    notes = [
        f"There are {len(drawn.columns())} draws of topics, with up to 200 stories a topic. "
        "The first two rows are told the number of clusters.",
        "† Samples of these took part in tuning.",
    ]
    rows, leads = (K_MEANS, BLEND, UMAP, UNTOLD), draws.pooled(grid, "")[:1]
    table = comparison.of_scores("Few topics and many", grid, rows, shown, *notes)
    figures = comparison.picture({"AMI on draws of 3 to 30 topics": leads[0].panel(grid)})
    pairs = (BLEND, K_MEANS), (UNTOLD, BLEND), (UNTOLD, UMAP)
    return {
        "": table._replace(figures=figures),
        "-differences": comparison.of_leads(draws.LEADS, grid, pairs, leads, draws.PAIRED),
    }


_TITLE, _TASK = "Set distances against sentence encoders", "TextClustering"
EXPERIMENTS = (
    Experiment("contest", _TITLE, _TASK, column, contest, draws.LABELS, lists_settings=True),
    Experiment(
        "topics", "Finding the number of topics", _TASK, topics_column, topics, draws.LABELS
    ),
)
