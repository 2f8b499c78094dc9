"""Two NumPy files, whose columns are matched by place."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mrd._core.errors import UserError
from mrd.commands.compare.pair import Column, Options, Pair, Sample, of_columns
from mrd.readers import numpy_files

SUFFIXES = (".npy", ".npz")
LAYOUT = "Expected one array of real numbers, with a row for each point."


def read(paths: Sequence[Path], options: Options) -> Pair:
    a, b = map(_read, paths)
    if a.shape[1:] != b.shape[1:]:
        raise UserError(
            f"The arrays have shapes {a.shape} and {b.shape}. Only the first may differ."
        )
    a, b = (one.reshape(len(one), -1) for one in (a, b))
    found = [Column(f"column {k}", one) for k, one in enumerate(np.vstack([a, b], dtype=float).T)]
    empty = {column.name: "is empty" for column in found if np.isnan(column.values).all()}
    if len(empty) == len(found):
        raise UserError("The arrays hold only NaN.")
    samples = [
        Sample(path, [f"row {row}" for row in range(len(one))], partial(_row, one))
        for path, one in zip(paths, (a, b), strict=True)
    ]
    columns = [column for column in found if column.name not in empty]
    return of_columns(samples, columns, options)._replace(left_out=empty)


def _row(array: np.ndarray, index: int) -> dict[str, str]:
    return {f"column {k}": f"{value:.4g}" for k, value in enumerate(array[index].tolist())}


def _read(path: Path) -> np.ndarray:
    found = numpy_files.read(path, LAYOUT)
    if len(found) != 1:
        raise UserError(f"{path} has {len(found)} arrays. {LAYOUT}")
    (array,) = found.values()
    if array.dtype.kind not in "biuf" or array.ndim == 0 or array.size == 0:
        raise UserError(f"{path} holds {array.dtype} of shape {array.shape}. {LAYOUT}")
    if np.isinf(array).any():
        row = np.argwhere(np.isinf(array))[0, 0]
        raise UserError(f"{path}, row {row}: a value is infinite. Write NaN for a missing one.")
    return array[:, None] if array.ndim == 1 else array
