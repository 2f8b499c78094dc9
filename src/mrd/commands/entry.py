"""Where the installed commands start. In the light installation they say what is missing."""

import sys
from functools import partial
from importlib import import_module

from mrd._core.errors import optional_parts

TROUBLE = 2  # mrd-compare keeps 1 for a difference


def _start(module: str) -> None:
    try:
        with optional_parts("This command"):
            import_module(f"mrd.commands.{module}").main()
    except ModuleNotFoundError as error:
        print(error, file=sys.stderr)
        sys.exit(TROUBLE)


run = partial(_start, "run")
report = partial(_start, "report")
status = partial(_start, "status")
compare = partial(_start, "compare")
predict = partial(_start, "predict")
sample = partial(_start, "sample")
