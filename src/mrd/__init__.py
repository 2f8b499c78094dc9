"""Distances between point sets, and clustering and two-sample tests with them."""

import lazy_loader

from mrd._core.errors import optional_parts

__version__ = "0.4.0"

# The names in __init__.pyi load on first use, so the commands answer without waiting for PyTorch.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with optional_parts(f"mrd.{name}"):
        globals()[name] = _load(name)
    return globals()[name]
