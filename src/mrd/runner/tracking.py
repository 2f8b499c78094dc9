"""The W&B mirror: one run a job. It sends nothing unasked, and its failures cost no result."""

import logging
import netrc
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from omegaconf import DictConfig

from mrd._core.errors import as_user_error
from mrd._core.options import check_choice, expanded
from mrd.runner.origin import Origin
from mrd.runner.plan import Plan
from mrd.store.records import Record

log = logging.getLogger(__name__)

MODES = ("auto", "online", "offline", "disabled", "shared", "dryrun", "run")
# By default W&B describes the machine, the user, the command line, the git checkout and the code.
WITHHELD = {
    "host": "",
    "program": "mrd",  # and not its path, which holds the user's name
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
    "disable_git": True,
    "save_code": False,
    "label_disable": True,
    "sagemaker_disable": True,
    "console": "off",
}


class Mirror:
    def __init__(self, run: Any) -> None:
        self.run, self._axes = run, set[str]()

    def log(self, values: Mapping[str, float | Path], step: int) -> None:
        if self.run:
            import wandb

            with _forgiving():
                self._plot_by_own_steps(values)
                entry = {
                    name: wandb.Image(str(value)) if isinstance(value, Path) else value
                    for name, value in values.items()
                }
                self.run.log(entry, step=step)

    def _plot_by_own_steps(self, names: Iterable[str]) -> None:
        """A curve such as weight_4/loss is drawn against weight_4/step, if that is logged."""
        for name in names:
            if name.endswith("/step") and name not in self._axes:
                self._axes.add(name)
                self.run.define_metric(name, hidden=True)
                self.run.define_metric(name.removesuffix("step") + "*", step_metric=name)

    def summarise(self, record: Record, images: tuple[Path, ...]) -> None:
        if self.run:
            import wandb

            with _forgiving():
                # W&B draws a panel for what is logged, and none for what only a summary has.
                scores = {name: value for name, value in record.metrics.items() if "@" not in name}
                self.run.log(scores | {path.stem: wandb.Image(str(path)) for path in images})
                self.run.summary.update({**record.metrics, "seconds": record.seconds})


def choose_mode(requested: str, *, is_private: bool) -> str:
    """Under "auto", W&B's own settings decide. A key alone sends only runs on public data."""
    mode = (os.environ.get("WANDB_MODE") or "auto") if requested == "auto" else requested
    check_choice(mode, "wandb.mode", MODES)
    if mode == "auto":
        mode = "offline"
        with _forgiving():
            mode = _unrequested_mode(is_private)
    return {"dryrun": "offline", "run": "online"}.get(mode, mode)


def _unrequested_mode(is_private: bool) -> str:
    settings = _users_settings()
    if settings.mode in ("offline", "dryrun", "disabled"):
        return settings.mode
    if not (settings.api_key or settings.identity_token_file or _has_logged_in(settings.base_url)):
        return "offline"
    # Whoever starts a sweep's agent asks for its runs to report to that sweep.
    if is_private and not settings.sweep_id:
        log.info("W&B stays offline, as the data is your own. WANDB_MODE=online sends the run.")
        return "offline"
    return settings.mode


def _users_settings() -> Any:
    """W&B's settings, from its variables and from what `wandb init` and `wandb offline` write."""
    folder = expanded(os.environ.get("WANDB_CONFIG_DIR") or "~/.config/wandb")
    settings = _quiet_wandb().Settings(settings_system=str(folder / "settings"), quiet=True)
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    return settings


def _has_logged_in(server: str) -> bool:
    """Whether .netrc has an entry for W&B's own host. A `default` entry is for anonymous FTP."""
    addresses = server, os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")
    for name in [os.environ["NETRC"]] if os.environ.get("NETRC") else ["~/.netrc", "~/_netrc"]:
        with suppress(OSError, ValueError, netrc.NetrcParseError):
            hosts = netrc.netrc(expanded(name)).hosts
            return any(urlsplit(address).netloc in hosts for address in addresses)
    return False


def _quiet_wandb() -> Any:
    # Error reports contact outside addresses even in offline mode, as system statistics do.
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    return wandb


def mirror_of(settings: DictConfig, plan: Plan, origin: Origin) -> AbstractContextManager[Mirror]:
    with as_user_error("Bad setting"):
        mode = choose_mode(settings.wandb.mode, is_private=plan.is_private)
    task = plan.config["names"]["task"]
    defaults = {
        "project": "mrd",
        "run_group": plan.experiment or origin.group(task),
        "run_job_type": task,
        "run_name": origin.run_name(plan.folder.name),
    }
    chosen = {"project": settings.wandb.project, "entity": settings.wandb.entity}
    return mirror(mode, plan.outputs, defaults, config=plan.config, **chosen)


@contextmanager
def mirror(mode: str, outputs: Path, defaults: dict[str, Any], **chosen: Any) -> Iterator[Mirror]:
    """`defaults` are W&B settings, which yield to the user's. `chosen` goes to `wandb.init`."""
    run = None
    if mode != "disabled":
        with _forgiving():
            run = _start(mode, outputs, defaults, chosen)
    exit_code = 1
    try:
        yield Mirror(run)
        exit_code = 0
    finally:
        if run:
            with _forgiving():
                run.finish(exit_code)


def _start(mode: Any, outputs: Path, defaults: dict[str, Any], chosen: dict[str, Any]) -> Any:
    if mode == "offline":
        os.environ["WANDB_ERROR_REPORTING"] = "false"
    # Its service keeps a log under the home folder, or where it cannot, prints all of it.
    os.environ.setdefault("WANDB_CACHE_DIR", str(outputs / "cache"))
    users = _users_settings().model_fields_set
    # This one setting would overrule a request for any of the others.
    withheld = WITHHELD | {"x_disable_machine_info": users.isdisjoint(WITHHELD)}
    ours = withheld | defaults | {"root_dir": str(outputs), "silent": mode == "offline"}
    wandb = _quiet_wandb()
    settings = wandb.Settings(**{name: ours[name] for name in ours.keys() - users})
    return wandb.init(mode=mode, settings=settings, **chosen)


@contextmanager
def _forgiving() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("W&B failed, which does not affect the record on disk: %s", error)
