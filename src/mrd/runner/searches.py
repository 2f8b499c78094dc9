"""What a sweeper that searches, such as Optuna's, needs of a job: a score, and its direction."""

import logging
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from mrd._core import terminal
from mrd._core.errors import UserError
from mrd.runner.request import Request
from mrd.store import records
from mrd.store.records import Record


def metric(record: Record, name: str) -> float:
    if name not in record.metrics:
        known = ", ".join(name for name in record.metrics if "@" not in name)
        raise UserError(f"The run has no metric {name!r}. It has {known}.")
    return float(record.metrics[name])


def objective(request: Request, record: Record | None) -> float | list[float] | None:
    """The metrics that `objective` names, or else the task's first."""
    names = _names(request.settings)
    is_search = _is_search(request.hydra)
    if record is None and is_search:
        raise UserError("A search needs a score from each trial, and this job was skipped.")
    # Clusters of unlabelled documents have no score, which matters only to a search.
    if record is None or not (is_search or (record.metrics and record.metrics.keys() >= {*names})):
        return None
    first = next(iter(record.metrics), "")
    if not names and _lacks_a_direction(request.hydra) and records.direction(first) > 0:
        raise UserError(f"The search would minimise {first}. Add objective={first}.")
    scores = [metric(record, name) for name in names or [first]]
    return scores[0] if len(scores) == 1 else scores


def _is_search(hydra: Any) -> bool:
    return "n_trials" in hydra.sweeper


def _names(settings: DictConfig) -> list[str]:
    named = settings.objective
    return [*map(str, named)] if OmegaConf.is_list(named) else [str(named)] * (named is not None)


def let_the_objective_direct_optuna() -> None:
    """Its own default is to minimise, which would find the worst accuracy."""
    store = ConfigStore.instance()
    if "optuna.yaml" in store.list("hydra/sweeper"):
        stored = store.load("hydra/sweeper/optuna.yaml")
        stored.node.direction = "${better:${objective}}"
        store.store("optuna", stored.node, "hydra/sweeper", provider=stored.provider)


def _lacks_a_direction(hydra: Any) -> bool:
    return "direction" in hydra.sweeper and OmegaConf.is_interpolation(hydra.sweeper, "direction")


class Start(Callback):
    """Before a search: refuses what it cannot do, and lets its sweeper's findings be printed."""

    def on_multirun_start(self, config: DictConfig, **unused: Any) -> None:
        if not _is_search(config.hydra):
            return
        if config.dry_run or config.download_only:  # Hydra would only warn of an exception here.
            terminal.fail(
                "mrd: A search cannot be planned, as its trials depend on each other. Leave out "
                "the sweeper and the ranges, to see what one trial needs and costs."
            )
        logging.getLogger("hydra_plugins").setLevel(logging.INFO)  # It logs the best trial.
