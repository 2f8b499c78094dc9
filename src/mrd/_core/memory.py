"""Refusing at once what cannot fit."""

import psutil


def require_matrices(rows: int, columns: int, copies: int, remedy: str) -> None:
    """Raises unless there is room for that many float64 matrices."""
    needed, available = 8 * rows * columns * copies, psutil.virtual_memory().available
    if needed > available:
        raise ValueError(
            f"all {rows:,} × {columns:,} pairs need {needed / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB is available. {remedy}"
        )
