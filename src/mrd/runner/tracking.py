"""The W&B mirror: one run a job, offline unless the user has a key. Its failures cost no result."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from requests.utils import get_netrc_auth

from mrd._core.inputs import check_choice
from mrd.store.records import Record

log = logging.getLogger(__name__)

MODES = ("auto", "online", "offline", "disabled")


class Mirror(NamedTuple):
    run: Any = None

    def log(self, values: Mapping[str, float | Path], step: int) -> None:
        if self.run:
            import wandb

            with _forgiving():
                entry = {
                    name: wandb.Image(str(value)) if isinstance(value, Path) else value
                    for name, value in values.items()
                }
                self.run.log(entry, step=step)

    def summarise(self, record: Record, images: tuple[Path, ...]) -> None:
        if self.run:
            import wandb

            with _forgiving():
                if images:
                    self.run.log({path.stem: wandb.Image(str(path)) for path in images})
                self.run.summary.update({**record.metrics, "seconds": record.seconds})


def choose_mode(requested: str) -> str:
    mode = os.environ.get("WANDB_MODE", "auto") if requested == "auto" else requested
    check_choice(mode, "wandb.mode", MODES)
    if mode != "auto":
        return mode
    # `wandb login` leaves its key in .netrc.
    host = os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")
    return "online" if os.environ.get("WANDB_API_KEY") or get_netrc_auth(host) else "offline"


@contextmanager
def mirror(mode: str, outputs: Path, **run_settings: Any) -> Iterator[Mirror]:
    """`run_settings` go to `wandb.init`."""
    run = None
    if mode != "disabled":
        with _forgiving():
            run = _start(mode, outputs, run_settings)
    exit_code = 1
    try:
        yield Mirror(run)
        exit_code = 0
    finally:
        if run:
            with _forgiving():
                run.finish(exit_code)


def _start(mode: Any, outputs: Path, run_settings: dict[str, Any]) -> Any:
    offline = mode == "offline"
    # Error reports and system statistics contact outside addresses even in offline mode.
    if offline:
        os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb

    settings = wandb.Settings(
        silent=offline,
        console="off",
        x_disable_stats=offline,
        x_disable_meta=offline,
        x_disable_machine_info=offline,
        x_save_requirements=not offline,
    )
    return wandb.init(mode=mode, dir=outputs, settings=settings, **run_settings)


@contextmanager
def _forgiving() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("W&B failed, which does not affect the record on disk: %s", error)
