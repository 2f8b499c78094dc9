"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. As in a shell, `~name` stays if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
