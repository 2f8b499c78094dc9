"""Modules that a release had elsewhere. Programs and `_target_` keys may still name them there."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each package, and the former names of the modules that it took in.
_TAKEN_IN = {
    "_core": "derivatives errors geometry inputs memory",
    "store": "files progress records training.checkpoints",
    "pairs.compiled": "pairs.lanes pairs.lane_algebra pairs.lane_regression pairs.lane_tile",
    "tasks.adaptation": "tasks.weight_search tasks.without_labels",
    "tasks.gan": "tasks.sampling",
    "tasks.solvers": "tasks.convex_reference",
    "tasks.text": "tasks.cluster_files tasks.documents",
    "clustering": "tasks.distance_cache",
    "commands": "runner.sample runner.status",
    "report.render": "report.document report.table",
    "report.papers": "report.choices report.figure1 report.figure2 report.robustness report.rsd "
    "report.table1 report.table2 report.table3",
}
MOVED = {
    f"mrd.{old}": f"mrd.{package}.{old.rpartition('.')[2]}"
    for package, names in _TAKEN_IN.items()
    for old in names.split()
} | {
    "mrd.report.cli": "mrd.commands.report",
    "mrd.runner.cli": "mrd.commands.run",
    "mrd.tasks.features": "mrd.features",
    "mrd.tasks.gan_losses": "mrd.tasks.gan.losses",
    "mrd.tasks.image_scores": "mrd.tasks.gan.scores",
    "mrd.tasks.sample_scores": "mrd.tasks.toy.scores",
}


class Forwarder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
