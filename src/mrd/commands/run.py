"""The `mrd` command."""

import os
import re
import sys
import warnings
from contextlib import redirect_stderr
from datetime import datetime
from typing import Any, TextIO

import hydra
from hydra.errors import ConfigCompositionException

from mrd._core import terminal
from mrd.runner import advice, configs, launch, origin, quoting, searches, sweeper

MODE_FLAGS = {"-m", "--multirun", "-r", "--run", "-c", "--cfg", "-i", "--info", "-h", "--help"}


def main() -> None:
    terminal.prepare()
    os.environ[advice.TRACEBACKS] = os.environ.get("HYDRA_FULL_ERROR", "")
    os.environ["HYDRA_FULL_ERROR"] = "1"  # This makes Hydra pass errors on to us.
    # Hydra 1.3 warns if `version_base` is left out, and 1.4 if it is given.
    warnings.filterwarnings("ignore", "The version_base parameter is deprecated")
    # A list of allowed targets would end this warning of 1.4, but also refuse a user's own.
    warnings.filterwarnings("ignore", r".*_target_='mrd\.runner\.searches\.Start'")
    # Hydra refuses a flag in the middle of the options.
    typed = sorted(sys.argv[1:], key=lambda argument: argument not in quoting.SWEEP_FLAGS)
    # With its time, a rerun that is interrupted can go on, and need not start once more.
    rerun = f"rerun={datetime.now().astimezone().isoformat(timespec='milliseconds')}"
    is_rerun = any(argument.lower() == "rerun=true" for argument in typed)
    typed = [rerun if argument.lower() == "rerun=true" else argument for argument in typed]
    configs.parse_each_file_once()
    sweeper.register()
    searches.let_the_objective_direct_optuna()
    try:
        try:
            _run(quoting.quoted(typed))
        except ConfigCompositionException as error:
            # A config may turn sweeping on, so only Hydra knows that this is no sweep.
            if not advice.is_about_commas(error):
                raise
            _run(quoting.quoted(typed, may_sweep=False))
    except Exception as error:
        if advice.wants_tracebacks() or not advice.is_expected(error):
            raise
        terminal.fail(f"mrd: {advice.explain(error, sys.argv[1:])}")
    except KeyboardInterrupt:
        change = f" In place of rerun=true, give it {rerun}" * is_rerun
        print(f"mrd: interrupted. The same command goes on from here.{change}", file=sys.stderr)
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    # An experiment is a sweep. From Hydra 1.4, its own file is not allowed to say so.
    is_experiment = any(re.match(r"\+?experiment=(?!null$)", word) for word in arguments)
    has_mode = any(word.partition("=")[0] in MODE_FLAGS for word in arguments)
    sys.argv[1:] = ["-m", *arguments] if is_experiment and not has_mode else arguments
    os.environ[origin.SWEPT] = " ".join(quoting.swept(arguments))
    errors: Any = _WithoutHydrasLine(sys.stderr)
    with redirect_stderr(errors):
        hydra.main("pkg://mrd.conf", "config", version_base="1.3")(launch.job)()


class _WithoutHydrasLine:
    """Hydra repeats a failed job's options on the stream, and has no setting against it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        is_hydras = isinstance(text, str) and text.startswith("Error executing job with overrides")
        return len(text) if is_hydras else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
