"""Each experiment's tables and claims, by its name."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from mrd.report.cells import Grid
from mrd.report.claims import Claim
from mrd.report.experiments import (
    choices,
    contest,
    figure1,
    figure2,
    losses,
    pacs,
    power,
    robustness,
    rsd,
    rsd_claims,
    sets,
    table1,
    table1_claims,
    table2,
    table3,
    topics,
)
from mrd.report.render.table import Table
from mrd.store.records import Record

Built = Table | tuple[Table, Figure | None] | None  # None if it has no runs of its own to show


class Experiment(NamedTuple):
    title: str  # of its section in the report
    task: str  # The class of its task. Runs of any other task are kept out of its tables.
    column: Callable[[Record], str]
    # By their files' suffix. The main one has none, and the report folds the others away.
    tables: Mapping[str, Callable[[Grid], Built]]
    claims: Sequence[Claim] = ()
    lists_settings: bool = True  # Whether its rows' settings get a table of their own.


# The papers' experiments come first, and then our own.
EXPERIMENTS = {
    "figure1": Experiment(
        "How fast and how accurate is Algorithm 1?",
        "SolverComparison",
        lambda run: "",
        {"": figure1.build},
        figure1.CLAIMS,
        lists_settings=False,
    ),
    "robustness": Experiment(
        "How far does noise move MRD?",
        "Robustness",
        lambda run: "",
        {"": robustness.build},
        robustness.CLAIMS,
        lists_settings=False,
    ),
    "figure2": Experiment(
        "Learning shapes in the plane",
        "Transformation",
        figure2.column,
        {"": figure2.build},
        figure2.CLAIMS,
    ),
    "table1": Experiment(
        "Clustering documents",
        "TextClustering",
        table1.column,
        {"": table1.build, "-draws": table1.on_draws},
        table1_claims.CLAIMS,
    ),
    "table2": Experiment(
        "Generating images", "ImageGeneration", table2.column, {"": table2.build}, table2.CLAIMS
    ),
    "table3": Experiment(
        "Adapting a classifier to a new domain",
        "Adaptation",
        table3.column,
        {"": table3.build, "-weights": table3.by_weight},
        table3.CLAIMS,
    ),
    "rsd-table1": Experiment(
        "Regression in a new domain, with and without batch norm",
        "FactorRegression",
        rsd.column,
        {"": rsd.table1},
        rsd_claims.TABLE1,
    ),
    "rsd-table2": Experiment(
        "RSD against the geodesic distance",
        "FactorRegression",
        rsd.column,
        {"": rsd.table2},
        rsd_claims.TABLE2,
    ),
    "rsd-norms": Experiment(
        "Does the features' norm matter for regression?",
        "FactorRegression",
        rsd.column,
        {"": rsd.norms},
        rsd_claims.NORMS,
    ),
    "table1-choices": Experiment(
        "What each choice in our clustering recipe contributes",
        "TextClustering",
        choices.column,
        {"": choices.build},
        lists_settings=False,
    ),
    "contest": Experiment(
        "Set distances against sentence encoders",
        "TextClustering",
        contest.column,
        {"": contest.build, "-differences": contest.differences},
    ),
    "topics": Experiment(
        "Finding the number of topics",
        "TextClustering",
        topics.column,
        {"": topics.build, "-differences": topics.differences},
        lists_settings=False,
    ),
    "sets": Experiment(
        "Clustering sets of points",
        "TextClustering",
        sets.column,
        {"": sets.build, "-differences": sets.differences},
    ),
    "pacs": Experiment(
        "Adapting between photos, paintings, cartoons and sketches",
        "Adaptation",
        pacs.column,
        {"": pacs.build, "-differences": pacs.differences},
        lists_settings=False,
    ),
    "power": Experiment(
        "Telling two samples apart",
        "Power",
        power.column,
        {"": power.build, "-level": power.false_alarms, "-cases": power.described},
        lists_settings=False,
    ),
    "losses": Experiment(
        "Distances as losses",
        "LossTrial",
        losses.column,
        {"": losses.at_equal_steps, "-time": losses.at_equal_time},
        lists_settings=False,
    ),
    "losses-search": Experiment(
        "How each loss got its settings",
        "LossTrial",
        losses.search_column,
        {"": losses.search},
        lists_settings=False,
    ),
}
