"""Every experiment that has a table, by its name."""

from importlib import import_module

from mrd.report.experiment import Experiment

# The papers' experiments come first, and then our own. Each module lists its EXPERIMENTS.
_PAPERS = "figure1", "cost", "robustness", "figure2", "table1", "table2", "table3", "rsd"
_OURS = "contest", "sets", "pacs", "power", "losses"
EXPERIMENTS: dict[str, Experiment] = {
    experiment.name: experiment
    for module in (*_PAPERS, *_OURS)
    for experiment in import_module(f"mrd.report.experiments.{module}").EXPERIMENTS
}
