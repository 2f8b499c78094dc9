"""Refusing at once what cannot fit."""

import psutil
from torch import Tensor

# Asking the system takes longer than a small distance does.
ALWAYS_FITS = 10**8


def available() -> int:
    """Bytes, within the process's own limit, such as `ulimit -v` sets."""
    free = psutil.virtual_memory().available
    if not hasattr(psutil, "RLIMIT_AS"):
        return free
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0]
    return free if limit == psutil.RLIM_INFINITY else min(free, limit - process.memory_info().vms)


def require_matrices(rows: int, columns: int, copies: int, remedy: str) -> None:
    """Raises unless there is room for that many float64 matrices."""
    needed = 8 * rows * columns * copies
    if needed > (free := available()):
        raise ValueError(
            f"all {rows:,} × {columns:,} pairs need {needed / 1e9:,.1f} GB of memory, and "
            f"{free / 1e9:,.1f} GB is available. {remedy}"
        )


def require_between(x: Tensor, y: Tensor, copies: int, remedy: str) -> None:
    """The same for the pairs of points of two batches of sets."""
    batch, n, m = len(x), x.shape[1], y.shape[1]
    if 8 * batch * n * m * copies > ALWAYS_FITS:
        require_matrices(n, m, batch * copies, remedy)
