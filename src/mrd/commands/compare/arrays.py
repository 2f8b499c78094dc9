"""Two NumPy files, whose columns are matched by place."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mrd._core.errors import UserError
from mrd.commands.compare.pair import Options, Pair, Source
from mrd.comparison.samples import of_columns
from mrd.readers import numpy_files
from mrd.tables.column import Column

SUFFIXES = (".npy", ".npz")
LAYOUT = "Expected one array of real numbers, with a row for each point."


def read(paths: Sequence[Path], options: Options) -> Pair:
    a, b = map(_read, paths)
    if a.shape[1:] != b.shape[1:]:
        raise UserError(
            f"The arrays have shapes {a.shape} and {b.shape}. Only the first may differ."
        )
    a, b = (array.reshape(len(array), -1) for array in (a, b))
    columns, empty = [], []
    for place, values in enumerate(np.vstack([a, b], dtype=float).T):
        if np.isnan(values).all():
            empty.append(Column(f"column {place}", "number", "is empty", values))
        else:
            columns.append(Column(f"column {place}", "number", "holds numbers", values))
    if not columns:
        raise UserError("The arrays hold only NaN.")
    sources = [
        Source(path, "row {}".format, partial(_row, array))
        for path, array in zip(paths, (a, b), strict=True)
    ]
    samples = of_columns((len(a), len(b)), columns)._replace(left_out=empty)
    return Pair(sources, samples, not options.same_unit)


def _row(array: np.ndarray, index: int) -> dict[str, str]:
    return {f"column {k}": f"{value:.4g}" for k, value in enumerate(array[index].tolist())}


def _read(path: Path) -> np.ndarray:
    arrays = numpy_files.read(path, LAYOUT)
    if len(arrays) != 1:
        raise UserError(f"{path} has {len(arrays)} arrays. {LAYOUT}")
    (array,) = arrays.values()
    if array.dtype.kind not in "biuf" or array.ndim == 0 or array.size == 0:
        raise UserError(f"{path} holds {array.dtype} of shape {array.shape}. {LAYOUT}")
    if np.isinf(array).any():
        row = np.argwhere(np.isinf(array))[0, 0]
        raise UserError(f"{path}, row {row}: a value is infinite. Write NaN for a missing one.")
    return array[:, None] if array.ndim == 1 else array
