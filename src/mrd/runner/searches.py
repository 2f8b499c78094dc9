"""What a sweeper that searches, such as Optuna's, needs of a job: a score, and its direction."""

import logging
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from mrd._core.errors import UserError
from mrd.runner.request import Request
from mrd.store import records
from mrd.store.records import Record

log = logging.getLogger(__name__)


def metric(record: Record, name: str) -> float:
    if name not in record.metrics:
        known = ", ".join(name for name in record.metrics if "@" not in name)
        raise UserError(f"The run has no metric {name!r}. It has {known}.")
    return float(record.metrics[name])


def objective(request: Request, record: Record | None) -> float | list[float] | None:
    """The metrics that `objective` names, or else the task's first."""
    names = _names(request.settings)
    is_search = "n_trials" in request.hydra.sweeper
    if record is None and is_search:
        raise UserError("A search needs a score from each trial, and this job ran nothing.")
    # Clusters of unlabelled documents have no score, which matters only to a search.
    if record is None or not (is_search or (record.metrics and record.metrics.keys() >= {*names})):
        return None
    first = next(iter(record.metrics), "")
    if not names and _minimises_unasked(request.hydra) and records.direction(first) > 0:
        raise UserError(f"The search would minimise {first}. Add objective={first}.")
    scores = [metric(record, name) for name in names or [first]]
    return scores[0] if len(scores) == 1 else scores


def _names(settings: DictConfig) -> list[str]:
    named = settings.objective
    return [*map(str, named)] if OmegaConf.is_list(named) else [str(named)] * (named is not None)


def _minimises_unasked(hydra: Any) -> bool:
    direction = hydra.sweeper.get("direction")
    is_typed = any("sweeper.direction=" in override for override in hydra.overrides.hydra)
    return getattr(direction, "name", direction) == "minimize" and not is_typed


class Direction(Callback):
    """Optuna minimises unless it is told otherwise, which would find the worst accuracy."""

    def on_multirun_start(self, config: DictConfig, **unused: Any) -> None:
        sweeper, names = config.hydra.sweeper, _names(config)
        if "direction" not in sweeper:
            return
        logging.getLogger("hydra_plugins").setLevel(logging.INFO)  # It logs the best trial.
        if names and _minimises_unasked(config.hydra):
            ways = ["maximize" if records.direction(name) > 0 else "minimize" for name in names]
            with read_write(sweeper):
                sweeper.direction = ways if ways[1:] else ways[0]
