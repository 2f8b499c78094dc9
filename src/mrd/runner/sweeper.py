"""The sweeper for a grid of options. It plans every job, and launches only those with work to do.

Hydra's own composes each job twice, and would queue a finished one on a cluster.
"""

import logging
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, OmegaConf, open_dict

from mrd._core.errors import UserError
from mrd.runner import launch, preview, quoting
from mrd.runner.origin import Origin, filed
from mrd.runner.request import Request
from mrd.store import progress

log = logging.getLogger(__name__)

MOST_NAMED = 20  # of the failures, on a sweep's last line


class Grid(Sweeper):
    """conf/hydra/sweeper/grid.yaml describes the settings."""

    def __init__(
        self, params: Mapping[str, Any] | None, max_batch_size: int | None, keep_runs: bool
    ) -> None:
        self.params, self.max_batch_size, self.keep_runs = params, max_batch_size, keep_runs

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.config: DictConfig = config
        HydraConfig.instance().set_config(config)  # A user's config may refer to ${hydra:...}.
        self.loader = hydra_context.config_loader
        self.jobs_launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> None:
        (outputs := Path(self.config.hydra.sweep.dir)).mkdir(parents=True, exist_ok=True)
        arguments = [*filed(self.params), *arguments]
        if self.keep_runs:
            OmegaConf.save(self.config, outputs / "multirun.yaml")
            return self._sweep(arguments)
        with TemporaryDirectory(prefix=".scratch-", dir=outputs) as scratch:
            return self._sweep([*arguments, f"paths.outputs={quoting.in_quotes(scratch)}"])

    def _sweep(self, arguments: list[str]) -> None:
        requests, failures = list[Request](), dict[str, Exception]()
        # A mistake that Hydra finds in any job stops the sweep before it starts.
        for settings, hydra, origin in [*self._composed(arguments)]:
            if hydra.runtime.choices.get("distance") not in settings.get("leave_out", []):
                with _noting(failures, origin):
                    requests.append(Request.of(settings, hydra, origin))
        counts = Counter[str]()
        if not requests and not failures:
            raise UserError("These tasks cannot see this distance learn, so none was run.")
        if self.config.download_only and requests:
            preview.download(requests)
        elif self.config.dry_run and requests:
            preview.show(requests)
        else:
            counts = self._carry_out(requests, failures)
        if counts or failures:
            _conclude(counts, failures)

    def _composed(self, arguments: list[str]) -> Iterator[tuple[DictConfig, Any, Origin]]:
        """Each job's config, and Hydra's own. Jobs that differ only in seed are composed once."""
        choices: dict[str, list[str]] = {}
        for override in OverridesParser.create(self.loader).parse_overrides(arguments):
            key = override.get_key_element()
            if not override.is_sweep_override():
                values = [override.get_value_element_as_str()]
            elif override.is_discrete_sweep():
                values = [*override.sweep_string_iterator()]
            else:
                raise UserError(f"A range of values for {key} needs hydra/sweeper=optuna.")
            # An option on the command line takes the place of the experiment's, with or without +.
            key = f"+{key}" if f"+{key}" in choices else key
            choices[key] = [f"{key}={value}" for value in values]
        compositions: dict[tuple[str, ...], tuple[DictConfig, Any, Origin]] = {}
        for job in product(*choices.values()):
            seeds = [override for override in job if re.fullmatch(r"seed=\d+", override)]
            if (
                shared := tuple(override for override in job if override not in seeds)
            ) not in compositions:
                compositions[shared] = self._compose([*job])
            settings, hydra, first = compositions[shared]
            if seeds:
                settings = deepcopy(settings)
                settings.seed = int(seeds[0].removeprefix("seed="))
            yield settings, hydra, first._replace(overrides=[*job])

    def _compose(self, overrides: list[str]) -> tuple[DictConfig, Any, Origin]:
        config = self.loader.load_sweep_config(self.config, overrides)
        with open_dict(config):
            hydra = config.hydra
            del config["hydra"]
        return config, hydra, Origin.of(hydra)

    def _carry_out(self, requests: list[Request], failures: dict[str, Exception]) -> Counter[str]:
        counts, waiting = Counter[str](), list[Request]()
        for request in requests:
            with _noting(failures, request.origin):
                if request.state()[0] in (progress.DONE, progress.SKIPPED):
                    counts["already done" if launch.carry_out(request) else "skipped"] += 1
                else:
                    waiting.append(request)
        if len(waiting) > 1:
            log.info("To do: %s", preview.size(waiting))
        size = self.max_batch_size or max(1, len(waiting))
        for start in range(0, len(waiting), size):
            batch = waiting[start : start + size]
            results = self.jobs_launcher.launch(
                [request.origin.overrides for request in batch], start
            )
            for request, result in zip(batch, results, strict=True):
                try:
                    _ = result.return_value  # This raises what the job raised.
                    counts["done"] += 1
                except Exception as error:
                    failures[request.origin.varied] = error
        return counts


def register() -> None:
    """Hydra 1.3 takes a sweeper only under the name hydra_plugins.

    A real package of that name would be imported by every other Hydra program of the user's.
    """
    Grid.__module__ = "hydra_plugins.mrd"
    sys.modules[Grid.__module__] = sys.modules[__name__]
    Plugins.instance().register(Grid)


@contextmanager
def _noting(failures: dict[str, Exception], origin: Origin) -> Iterator[None]:
    try:
        with launch.reporting_failure(origin):
            yield
    except UserError as error:
        failures[origin.varied] = error


def _conclude(counts: Mapping[str, int], failures: Mapping[str, Exception]) -> None:
    states = [f"{count:,} {state}" for state, count in counts.items()]
    line = ", ".join([*states, f"{len(failures):,} failed"])
    if not failures:
        return log.info("%s.", line)
    names, first = [*failures], next(iter(failures.values()))
    more = [f"and {len(names) - MOST_NAMED} more"] * (len(names) > MOST_NAMED)
    raise UserError(f"{first}\n{line}: {'; '.join(names[:MOST_NAMED] + more)}.") from first
