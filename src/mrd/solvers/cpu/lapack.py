"""The triangular and symmetric routines of BLAS and LAPACK, which PyTorch does not offer.

They take half the arithmetic of general products. A symmetric matrix is held in the lower triangle
of an array that is stored by columns. Any other matrix may be stored by columns or by rows.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack
from threadpoolctl import ThreadpoolController

_lock, _users, _earlier_threads = threading.Lock(), 0, list[int]()


@cache
def routine(name: str, dtype: np.dtype) -> Callable[..., Any]:
    name = ("s" if dtype == np.float32 else "d") + name
    return getattr(blas, name, None) or getattr(lapack, name)


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(internal_api="openblas").lib_controllers


@contextmanager
def threads(count: int) -> Iterator[None]:
    """OpenBLAS would otherwise take every core, whatever PyTorch has been told.

    The setting is the whole process's, so the first caller makes it and the last one undoes it.
    """
    global _users
    with _lock:
        if (_users := _users + 1) == 1:
            _earlier_threads[:] = [library.get_num_threads() for library in _libraries()]
            for library in _libraries():
                library.set_num_threads(count)
    try:
        yield
    finally:
        with _lock:
            if (_users := _users - 1) == 0:
                for library, earlier in zip(_libraries(), _earlier_threads, strict=True):
                    library.set_num_threads(earlier)


def diagonal(matrix: np.ndarray) -> np.ndarray:
    """A view that can be written to, of a square matrix in one piece of memory."""
    return matrix.ravel("K")[:: len(matrix) + 1]


def cholesky(gram: np.ndarray, penalty: float) -> np.ndarray:
    """The lower triangular L with LLᵀ = gram + penalty · I, or `np.linalg.LinAlgError`."""
    shifted = gram.copy("F")
    diagonal(shifted)[:] += penalty
    lower, failed = routine("potrf", gram.dtype)(shifted, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return lower


def triangle_times(lower: np.ndarray, matrix: np.ndarray, *, transposed: bool) -> np.ndarray:
    """Overwrites `matrix` with L or Lᵀ times it."""
    trmm = routine("trmm", lower.dtype)
    if matrix.flags.f_contiguous:
        return trmm(1, lower, matrix, lower=1, trans_a=transposed, overwrite_b=1)
    return trmm(1, lower, matrix.T, side=1, lower=1, trans_a=not transposed, overwrite_b=1).T


def add_square(out: np.ndarray, weight: float, a: np.ndarray) -> None:
    """Adds weight · AAᵀ to a symmetric matrix."""
    by_rows = not a.flags.f_contiguous
    routine("syrk", out.dtype)(weight, a.T if by_rows else a, 1, out, by_rows, 1, 1)


def add_both_products(out: np.ndarray, weight: float, a: np.ndarray, b: np.ndarray) -> None:
    """Adds weight · (ABᵀ + BAᵀ) to a symmetric matrix."""
    if by_rows := not a.flags.f_contiguous:
        a, b = a.T, b.T
    routine("syr2k", out.dtype)(weight, a, b, 1, out, by_rows, 1, 1)


def row_squares(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", matrix, matrix)
