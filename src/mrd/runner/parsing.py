"""Hydra parses the same thirty files again for every job, which is much of a short job's time."""

import io
import pickle
from functools import cache
from typing import Any

from omegaconf import OmegaConf

_load = OmegaConf.load


def parse_each_file_once() -> None:
    """Files are told apart by their text, so an edit is never missed."""
    OmegaConf.load = staticmethod(_remembered)  # type: ignore[method-assign,assignment]


def _remembered(file: Any, **options: Any) -> Any:
    if options or not hasattr(file, "read"):
        return _load(file, **options)
    return pickle.loads(_parsed(file.read()))  # This is the quickest deep copy.


@cache
def _parsed(text: str) -> bytes:
    return pickle.dumps(_load(io.StringIO(text)))
