"""Every experiment that has a table, by its name."""

from importlib import import_module

from mrd.report.claims import Experiment

# The papers' experiments come first, and then our own. Each module lists its EXPERIMENTS.
_MODULES = {
    "papers": ("figure1", "cost", "robustness", "figure2", "table1", "table2", "table3", "rsd"),
    "benchmarks": ("contest", "sets", "pacs", "power", "losses"),
}

EXPERIMENTS: dict[str, Experiment] = {
    experiment.name: experiment
    for package, modules in _MODULES.items()
    for module in modules
    for experiment in import_module(f"mrd.report.{package}.{module}").EXPERIMENTS
}
