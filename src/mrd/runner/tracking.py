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

MODES = ("auto", "online", "offline", "disabled", "shared", "dryrun", "run")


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
    """Under "auto", W&B's own settings decide, but it goes online only with a key."""
    mode = (os.environ.get("WANDB_MODE") or "auto") if requested == "auto" else requested
    check_choice(mode, "wandb.mode", MODES)
    if mode == "auto":
        mode = "offline"
        with _forgiving():
            mode = _mode_in_files()
    return {"dryrun": "offline", "run": "online"}.get(mode, mode)


def _mode_in_files() -> str:
    """What `wandb offline`, `wandb disabled` and `wandb login` left."""
    wandb = _quiet_wandb()
    folder = Path(os.environ.get("WANDB_CONFIG_DIR") or "~/.config/wandb").expanduser()
    settings = wandb.Settings(settings_system=str(folder / "settings"), silent=True)
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    hosts = settings.base_url, os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")
    has_key = settings.api_key or settings.identity_token_file or any(map(get_netrc_auth, hosts))
    return settings.mode if has_key or settings.mode == "disabled" else "offline"


def _quiet_wandb() -> Any:
    # Error reports contact outside addresses even in offline mode, as system statistics do.
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    return wandb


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
    if offline:
        os.environ["WANDB_ERROR_REPORTING"] = "false"
    wandb = _quiet_wandb()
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
